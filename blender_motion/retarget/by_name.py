"""Finds the main joints by a family's names, whatever prefix, letter case and separators they come with."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

from ..core.skeleton import SIDES
from .families import FAMILIES, Family
from .rig import Rig


@dataclass(frozen=True)
class Match:
    family: Family
    joints: dict[str, int]
    controls: dict[str, int]
    shown_by: dict[str, int]


def matches(rig: Rig) -> list[Match]:
    """Every family that names a left thigh here, the fullest match first."""
    bones: dict[str, int] = {}
    for index, bone in enumerate(rig.bones):
        bones.setdefault(_plain(bone.name), index)
    return sorted(
        (match for family in FAMILIES for match in _match(family, bones)), key=lambda match: -len(match.joints)
    )


def _match(family: Family, bones: dict[str, int]) -> Iterator[Match]:
    thighs = [_plain(name) for name in family.joints["*_thigh"].replace("*", family.sides[0]).split("|")]
    prefixes = {name.removesuffix(thigh) for thigh in thighs for name in bones if name.endswith(thigh)}

    def find(table: dict[str, str], prefix: str) -> dict[str, int]:
        found: dict[str, int] = {}
        for joint, pattern in table.items():
            for side, word in zip(SIDES, family.sides, strict=True):
                for name in pattern.replace("*", word).split("|"):
                    if (bone := bones.get(prefix + _plain(name))) is not None:
                        found.setdefault(joint.replace("*", side), bone)
        return found

    for prefix in sorted(prefixes, key=lambda prefix: (len(prefix), prefix)):
        yield Match(family, *(find(table, prefix) for table in (family.joints, family.controls, family.shown_by)))


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())
