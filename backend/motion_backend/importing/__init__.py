"""Turns folders of motion files into a corpus."""
