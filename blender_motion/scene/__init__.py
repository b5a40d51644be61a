"""Reads from and writes to Blender's data."""
