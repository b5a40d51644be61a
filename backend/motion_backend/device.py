"""Where the models run, and in what precision."""

import torch

from blender_motion.core.errors import MotionError


def choose_device(name: str = "auto") -> torch.device:
    """The named device, or for "auto" the first there is of CUDA, Apple's MPS and the CPU."""
    available = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    present = [kind for kind, found in available.items() if found]
    if name != "auto" and name not in present:
        raise MotionError(f"There is no {name} device here. Choose auto or {' or '.join(present)}.")
    return torch.device(present[0] if name == "auto" else name)


def describe(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    return "Apple GPU" if device.type == "mps" else "CPU"


def fast_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 only where the hardware has it: emulated, it is a hundred times slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


def sampling_dtype(device: torch.device) -> torch.dtype:
    return torch.float16 if device.type == "cuda" else fast_dtype(device)
