"""The parts of `motion-backend evaluate`, by name."""

from collections.abc import Callable

from .control import control
from .latent import latent
from .pairs import pairs
from .quality import behaviours, quality
from .setting import Setting
from .table import Table
from .transitions import transitions

PARTS: dict[str, Callable[[Setting], Table]] = {
    part.__name__: part for part in (quality, behaviours, transitions, control, pairs, latent)
}
