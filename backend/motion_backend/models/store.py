"""A model on disk: a folder with half-precision safetensors and a JSON config. No pickle."""

import json
from dataclasses import asdict
from pathlib import Path

import safetensors.torch
from torch import Tensor

from blender_motion.core.errors import MotionError

from .mdm import Mdm, MdmConfig

SHIPPED = Path(__file__).parent.parent / "weights"


def save_tensors(tensors: dict[str, Tensor], path: Path, metadata: dict[str, str] | None = None) -> None:
    """Atomic: a run killed while writing leaves the earlier file."""
    partial = path.with_suffix(".partial")
    partial.write_bytes(safetensors.torch.save({k: v.contiguous() for k, v in tensors.items()}, metadata))
    partial.replace(path)


def save_model(model: Mdm, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.json").write_text(json.dumps(asdict(model.config), indent=2) + "\n", encoding="utf-8")
    save_tensors({name: tensor.half() for name, tensor in model.state_dict().items()}, folder / "model.safetensors")


def load_model(folder: Path) -> Mdm:
    try:
        model = Mdm(MdmConfig(**json.loads((folder / "config.json").read_bytes())))
        model.load_state_dict(safetensors.torch.load_file(folder / "model.safetensors"))
    except (OSError, ValueError, TypeError, RuntimeError, safetensors.SafetensorError) as error:
        raise MotionError(f"{folder} holds no usable model ({error}). Name a folder that training wrote.") from error
    return model.eval()
