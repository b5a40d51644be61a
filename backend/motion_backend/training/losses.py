"""MDM's objective: the error in the clean features, and its geometric losses."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from blender_motion.core import skeleton

from ..data import features
from ..models.mdm import Mdm

WEIGHTS = {"features": 1.0, "positions": 12.0, "velocities": 3.0, "foot_contact": 0.25}


def _kinematics() -> Tensor:
    """(17 * 9, 17 * 3): each joint's position from the hips is linear in the columns of the world rotations."""
    joints = len(skeleton.NAMES)
    basis = np.eye(joints * 9).reshape(-1, joints, 3, 3).swapaxes(-1, -2)
    return torch.from_numpy(skeleton.joint_positions(basis, np.zeros(3)).reshape(joints * 9, -1)).float()


_KINEMATICS = _kinematics()


def joint_positions(motion: Tensor) -> Tensor:
    """(..., WIDTH) features -> (..., 17, 3) relative to the root."""
    x, y = motion[..., features.ROTATIONS].unflatten(-1, (-1, 2, 3)).unbind(-2)
    columns = torch.cat([x, y, torch.linalg.cross(x, y)], -1).flatten(-2)
    from_hips: Tensor = (columns @ _KINEMATICS.to(motion)).unflatten(-1, (-1, 3))
    return from_hips + motion[..., None, features.HIPS]


def foot_velocities(motion: Tensor, positions: Tensor) -> Tensor:
    """(batch, frames - 1, 2, 3) the ankles' velocity over the floor, in m/s."""
    feet = positions[:, :, skeleton.FEET]
    turn, x, y = motion[:, :-1, None, features.ROOT].unbind(-1)
    carried = torch.stack([x - turn * feet[:, 1:, :, 1], y + turn * feet[:, 1:, :, 0]], -1)
    return feet.diff(dim=1) * skeleton.FPS + F.pad(carried, (0, 1))


def mdm_losses(model: Mdm, predicted: Tensor, clean: Tensor) -> dict[str, Tensor]:
    """Both are normalised (batch, frames, WIDTH). The terms come weighted."""
    error = predicted - clean
    made, real = model.denormalise(predicted), model.denormalise(clean)
    made_positions, real_positions = joint_positions(made), joint_positions(real)
    slip = foot_velocities(made, made_positions) - foot_velocities(real, real_positions)
    terms = {
        "features": error.square().mean() + 0.06 * error[..., features.ROOT].square().mean(),
        "positions": (made_positions - real_positions).square().mean(),
        "velocities": error.diff(dim=1).square().mean(),
        "foot_contact": (slip.square() * real[:, :-1, features.CONTACTS, None]).mean(),
    }
    return {name: WEIGHTS[name] * term for name, term in terms.items()}
