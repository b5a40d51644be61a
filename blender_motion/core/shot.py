"""What is asked of the backend: scaled to the model's body, over a floor at z = 0, and timed from the shot's start."""

import math
from dataclasses import dataclass

import numpy as np

from .arrays import Array
from .errors import MotionError
from .skeleton import FPS
from .take import Take

MAX_SECONDS = 30 * 60
MAX_PROMPTS = 1000
MAX_PROMPT_CHARACTERS = 10_000
MAX_SPEED = 12.0  # m/s
PRIORS = ("mdm",)
PIN_JOINTS = ("left_hand", "right_hand", "left_foot", "right_foot", "head", "hips")


def normal_prompt(text: str) -> str:
    """The text as the model reads it: case, spacing and a full stop change nothing."""
    return " ".join(text.lower().split()).rstrip(". ")


@dataclass(frozen=True)
class Prompt:
    text: str
    start: float  # seconds
    end: float
    seed: int = 0
    speed: float | None = None  # m/s
    blend_text: str = ""
    blend_weight: float = 0.0

    @property
    def frames(self) -> slice:
        first = round(self.start * FPS)
        return slice(first, max(round(self.end * FPS), first + 1))


@dataclass(frozen=True)
class Target:
    """Where a pinned joint has to be."""

    joint: str
    first_frame: int
    positions: Array  # (frames, 3)


@dataclass(frozen=True)
class Fragment:
    """Motion that the take has to contain."""

    first_frame: int
    take: Take
    anchored: bool = True  # otherwise it may be carried to wherever the take gets to

    @property
    def frames(self) -> slice:
        return slice(self.first_frame, self.first_frame + len(self.take))


@dataclass(frozen=True)
class Shot:
    prompts: tuple[Prompt, ...]
    seed: int = 0
    prior: str = PRIORS[0]
    path: Array | None = None  # (points, 3)
    arrival_seconds: float | None = None  # when the path's end is reached; by default when the last prompt ends
    facing: Array | None = None  # (frames, 3) a point to keep facing
    targets: tuple[Target, ...] = ()
    fragments: tuple[Fragment, ...] = ()
    arm_scale: float = 1.0  # how far the character reaches, relative to the model
    loop: bool = False

    def __post_init__(self) -> None:
        check_size(len(self.prompts), max((prompt.end for prompt in self.prompts), default=0))
        if self.prior not in PRIORS:
            raise MotionError(f"There is no prior named {self.prior!r}. Choose {' or '.join(PRIORS)}.")
        for prompt in self.prompts:
            _check_prompt(prompt)
        if self.path is not None and not np.isfinite(self.path).all():
            raise MotionError("The path has a point that is not a number. Delete that point.")

    @property
    def frames(self) -> int:
        """The take's length. It includes the moment at which the last prompt ends."""
        return max(max(p.frames.stop for p in self.prompts) + 1, *(f.frames.stop for f in self.fragments), 2)


@dataclass(frozen=True)
class Result:
    take: Take
    path_distances: Array | None = None  # (frames,) how far along the path the body is
    notes: tuple[str, ...] = ()  # what the user should know


@dataclass(frozen=True)
class Traits:
    """How a prompt comes out when nothing constrains it."""

    seconds: float
    speed: float  # m/s, and zero for an action on the spot


def check_size(prompts: int, seconds: float) -> None:
    if not prompts:
        raise MotionError("There is nothing to generate. Add a strip with a prompt.")
    if prompts > MAX_PROMPTS:
        raise MotionError(f"The shot has {prompts} strips and the limit is {MAX_PROMPTS}. Split it.")
    if seconds > MAX_SECONDS + 1:
        raise MotionError(f"The shot lasts {seconds / 60:.1f} minutes and the limit is {MAX_SECONDS // 60}. Split it.")


def _check_prompt(prompt: Prompt) -> None:
    if not normal_prompt(prompt.text):
        raise MotionError('A prompt is blank. Type what the character does, such as "walk".')
    if max(len(prompt.text), len(prompt.blend_text)) > MAX_PROMPT_CHARACTERS:
        raise MotionError(f"A prompt is over {MAX_PROMPT_CHARACTERS} characters long. Describe one action a strip.")
    if not 0 <= prompt.start < prompt.end:
        raise MotionError(f'"{prompt.text}" has no length. Give it a duration above zero.')
    if prompt.speed is not None and not 0 <= prompt.speed <= MAX_SPEED:
        raise MotionError(f'The speed of "{prompt.text}" is out of range. Use 0 to {MAX_SPEED:g} m/s at human size.')
    if not math.isfinite(prompt.blend_weight):
        raise MotionError(f'The blend weight of "{prompt.text}" is not a number. Use 0 to 1.')
