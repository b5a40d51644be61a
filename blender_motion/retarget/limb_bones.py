"""Keys everything that belongs to a solved limb: its chain, twist bones, IK controls, toes and fingers."""

import re

import numpy as np

from ..core import rotations
from ..core.arrays import Array, length, unit
from .figure import Figure, Limb, direction
from .limb import ARM, Bend
from .pose import Pose
from .rig import OBJECT

FINGER_CURL = 0.3  # radians at each knuckle
_HELPER = re.compile(r"share|elbow|knee|pole|target|correct|slot", re.IGNORECASE)


def aim_limb(figure: Figure, pose: Pose, limb: Limb, base: Array, bend: Bend, end_turn: Array) -> None:
    """`base` is where the limb starts in each frame."""
    rig, plain = figure.rig, not figure.map.control_rig
    upper, lower = limb.shape.rotations(bend)
    parent_turn = pose[rig.parents[limb.upper]].turn
    end = base + limb.shape.span(bend)
    target, pole = _ik_controls(figure, limb)
    if target is not None:
        pose.aim(target, end_turn, end + end_turn @ (figure.heads[target] - limb.points[2]))
    if pole is not None:
        # A pole keeps its distance from the middle joint, and its place around the limb.
        at_rest = rotations.from_axes(limb.points[2] - limb.points[0], limb.shape.hinge)
        around = rotations.from_axes(end - base, bend.hinge) @ at_rest.T
        pose.aim(pole, around, base + upper @ limb.shape.upper + around @ (figure.heads[pole] - limb.points[1]))
    if (swing := figure.map.bones.get(f"{limb.joints[0]}_ik")) is not None:
        pose.aim(swing, upper)

    for bone in [limb.upper, *(_free(figure, rig.between(limb.upper, limb.lower)) if plain else [])]:
        pose.aim(bone, upper)
    pose.aim(limb.lower, lower)
    if plain:
        upper_twist = _twist(rotations.inverse(parent_turn) @ upper, limb.shape.upper)
        for bone, share in _side_twist_bones(figure, limb, 0):
            pose.aim(bone, upper @ _about(limb.shape.upper, -0.7 * (1 - share) * upper_twist))
        _spread_end_twist(figure, pose, limb, lower, end_turn, in_ik=target is not None)
    if limb.end is not None:
        pose.aim(limb.end, end_turn, None if limb.lower in rig.lineage(limb.end) else end)


def aim_toes(figure: Figure, pose: Pose, limb: Limb, turn: Array) -> None:
    for name in (f"{limb.side}_toe", f"{limb.side}_toe_ik"):
        if name in figure.map.bones:
            pose.aim(figure.map.bones[name], turn)


def relaxed_fingers(figure: Figure, arm: Limb) -> dict[int, Array]:
    """A slight curl, as basis rotations, for a straight hand whose fingers nobody has posed or animated."""
    rig = figure.rig
    if figure.map.control_rig:
        fingers = [bone for name, bone in figure.map.bones.items() if name.startswith(f"{arm.side}_finger")]
    else:
        fingers = [] if arm.end is None else _fingers(figure, arm.end)
    if any(
        rig.bones[b].animated or rig.bones[b].constraints or not np.allclose(rig.bones[b].basis, np.eye(4), atol=1e-3)
        for b in fingers
    ):
        return {}
    palm = arm.shape.hinge * (1 if arm.side == "left" else -1)
    axis = unit(np.cross(arm.shape.lower, palm))
    curls = {bone: FINGER_CURL * (direction(figure, bone) @ palm < 0.6) for bone in fingers}
    return {bone: rotations.from_vectors(figure.rest_rotations[bone].T @ axis * curl) for bone, curl in curls.items()}


def _fingers(figure: Figure, hand: int) -> list[int]:
    """The bones from the knuckles on, of every finger but the thumb, which ends nearest to the wrist."""
    rig = figure.rig
    reach = length(figure.heads - figure.heads[hand])
    chains = [[*rig.between(hand, tip), tip] for tip in rig.descendants(hand) if not rig.children[tip]]
    chains = sorted((chain for chain in chains if len(chain) > 1), key=lambda chain: reach[chain[-1]])
    if len(chains) < 3:
        return []
    thumb = min(chains, key=lambda chain: reach[chain[-2]])
    return sorted(
        {bone for chain in chains if chain is not thumb for bone in chain if reach[bone] > 0.45 * reach[chain[-1]]}
    )


def _ik_controls(figure: Figure, limb: Limb) -> tuple[int | None, int | None]:
    """The controls of the limb's IK: a family's by name, or those that a live constraint points to."""
    rig, bones = figure.rig, figure.map.bones
    if figure.map.control_rig:
        return bones.get(f"{limb.joints[2]}_ik"), bones.get(f"{limb.joints[1]}_pole")
    chain = [limb.lower] if limb.end is None else [limb.lower, *rig.between(limb.lower, limb.end), limb.end]
    owners = [*chain, *(c.target for bone in chain for c in rig.bones[bone].constraints if c.kind.startswith("COPY"))]
    live = next((c for bone in owners for c in rig.bones[bone].constraints if c.kind == "IK"), None)
    if live is None:
        return None, None
    # The target often sits under a foot-roll mechanism, whose topmost bone on this side is the control.
    side = np.sign(limb.points[2, 0])
    control = live.target
    while (
        (parent := rig.parents[control]) != OBJECT
        and figure.heads[parent, 0] * side > 0.01
        and parent not in rig.lineage(limb.lower)
    ):
        control = parent
    return control, live.pole


def _free(figure: Figure, bones: list[int]) -> list[int]:
    return [bone for bone in bones if not figure.rig.bones[bone].constraints]


def _spread_end_twist(figure: Figure, pose: Pose, limb: Limb, lower: Array, end_turn: Array, in_ik: bool) -> None:
    """Shares the hand's or foot's twist among the bones of the lower part, without moving the limb's end."""
    twist = _twist(rotations.inverse(lower) @ end_turn, limb.shape.lower)
    in_chain = [] if limb.end is None else _free(figure, figure.rig.between(limb.lower, limb.end))
    beside = _side_twist_bones(figure, limb, 1)
    for bone, share in beside:
        pose.aim(bone, lower @ _about(limb.shape.lower, max(share, 0.2) * twist))
    if limb.names == ARM and not (in_chain or beside or in_ik):
        pose.aim(limb.lower, lower @ _about(limb.shape.lower, twist * (1.0 if limb.end is None else 0.5)))
    for bone in in_chain:
        lower = lower @ _about(limb.points[2] - figure.heads[bone], twist / (len(in_chain) + 0.5))
        pose.aim(bone, lower)


def _side_twist_bones(figure: Figure, limb: Limb, part: int) -> list[tuple[int, float]]:
    """Bones that branch off the upper (0) or lower (1) part and lie along it, with how far along each is."""
    rig, (start, end) = figure.rig, limb.points[part : part + 2]
    owner, onward = (limb.upper, limb.lower) if part == 0 else (limb.lower, limb.end)
    chain = rig.lineage(owner if onward is None else onward)
    found = []
    for branch in (child for child in rig.children[owner] if child not in chain):
        for bone in _free(figure, [branch, *rig.descendants(branch)]):
            offset, axis = figure.heads[bone] - start, end - start
            share, name = float(offset @ axis / (axis @ axis)), rig.bones[bone].name
            on_axis = length(offset - share * axis) < 0.05 * length(axis) and rig.bones[bone].deforms
            says_twist = re.search("twist|roll|捩", name, re.IGNORECASE)
            if on_axis and (says_twist or (0.15 < share < 0.85 and not _HELPER.search(name))):
                found.append((bone, float(np.clip(share, 0, 1))))
    return found


def _twist(relative: Array, axis: Array) -> Array:
    """(frames,) the part of the rotations that is about the axis."""
    quaternions = rotations.to_quaternions(relative)
    angles = 2 * np.arctan2(quaternions[..., 1:] @ unit(axis), quaternions[..., 0])
    # Past a right angle the share falls again, so that a twist bone never snaps where the angle wraps.
    return np.where(np.abs(angles) > 2, np.sign(angles) * 2 * (np.pi - np.abs(angles)) / (np.pi - 2), angles)


def _about(axis: Array, angles: Array) -> Array:
    return rotations.from_vectors(angles[..., None] * unit(axis))
