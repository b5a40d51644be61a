"""Timing, as ratios within one run."""
