"""Prompts to offer in the panel."""

SUGGESTIONS = ("walk", "run")
