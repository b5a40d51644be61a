"""Reads text files that people saved."""

from pathlib import Path

from bs4.dammit import UnicodeDammit


def read_text(path: Path) -> str:
    return UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "cp1252"]).unicode_markup or ""
