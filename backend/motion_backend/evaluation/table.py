"""Figures over seeds, printed as a Markdown table."""

from collections import defaultdict

import numpy as np
from scipy import stats


class Table:
    def __init__(self, title: str) -> None:
        self.title, self.notes = title, list[str]()
        self.rows: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))

    def add(self, row: str, figures: dict[str, float]) -> None:
        """Once for each seed."""
        for column, value in figures.items():
            self.rows[row][column].append(value)

    def __str__(self) -> str:
        columns = list(dict.fromkeys(column for row in self.rows.values() for column in row))
        lines = [[self.title, *columns], ["---"] * (len(columns) + 1)]
        lines += [[name, *(_cell(row.get(column, [])) for column in columns)] for name, row in self.rows.items()]
        return "\n".join([*(f"| {' | '.join(line)} |" for line in lines), "", *self.notes])


def _cell(values: list[float]) -> str:
    """The mean, and half of its 95% interval."""
    if not values:
        return ""
    mean = float(np.mean(values))
    digits = 0 if abs(mean) >= 100 else 1 if abs(mean) >= 3 or mean == 0 else 2 if abs(mean) >= 1 else 3
    spread = stats.t.ppf(0.975, len(values) - 1) * stats.sem(values) if np.ptp(values) else 0
    return f"{mean:.{digits}f}" + (f" ± {spread:.{digits}f}" if spread else "")
