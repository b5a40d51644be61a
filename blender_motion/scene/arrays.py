"""Bulk reads of Blender's collections."""

from typing import Any

import numpy as np

from ..core.arrays import Array


def gather(collection: Any, name: str, width: int = 1, dtype: type = np.float32) -> Array:
    """(items, width) one property of every item."""
    values: Array = np.empty(len(collection) * width, dtype)
    collection.foreach_get(name, values)
    return values.reshape(-1, width)


def matrices(collection: Any, name: str) -> Array:
    """(items, 4, 4). Blender stores them column by column."""
    return gather(collection, name, 16).reshape(-1, 4, 4).swapaxes(1, 2).astype(float)
