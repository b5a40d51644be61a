"""DiffusionBlending (PriorMDM, eq. 3): a weighted sum of the model's predictions under different conditions."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Condition:
    text: str = ""
    weight: float = 1.0
    groups: tuple[int, ...] | None = None  # the controlled channel groups that it is shown; by default all
    style: str = ""


Blend = tuple[Condition, ...]


def blend(a: Blend, b: Blend, s: float) -> Blend:
    """G_a + s * (G_b - G_a). Equal conditions are merged, so each costs one pass."""
    weights: dict[Condition, float] = {}
    for conditions, share in ((a, 1 - s), (b, s)):
        for condition in conditions:
            key = replace(condition, weight=1.0)
            weights[key] = weights.get(key, 0.0) + share * condition.weight
    return tuple(replace(key, weight=weight) for key, weight in weights.items() if abs(weight) > 1e-6)


def guided(conditions: Blend, scale: float) -> Blend:
    """Classifier-free guidance is the blend of the same conditions without and with their text."""
    return blend(tuple(replace(condition, text="") for condition in conditions), conditions, scale)
