"""Which PyTorch fits this machine. Only the standard library, since build.py uses it too."""

import shutil
import sys
from dataclasses import dataclass
from functools import cache

REQUIREMENT = "torch==2.13.0"


@dataclass(frozen=True)
class TorchBuild:
    index: str | None  # None where PyPI's own build is the right one
    download: str  # roughly, with the other packages and the text encoder

    def attempts(self) -> list[list[str]]:
        """Arguments for `pip install`. Behind a mirror that blocks PyTorch's index, its own build has to do."""
        from_index = (
            [[REQUIREMENT, "--index-url", self.index, "--retries", "1", "--timeout", "20"]] if self.index else []
        )
        return [*from_index, [REQUIREMENT]]


@cache
def torch_build() -> TorchBuild:
    """On PyPI, Windows gets no CUDA and Linux always gets 3 GB of it."""
    nvidia = shutil.which("nvidia-smi") is not None
    if sys.platform == "darwin":
        return TorchBuild(None, "about 250 MB")
    if sys.platform == "win32":
        return (
            TorchBuild("https://download.pytorch.org/whl/cu130", "about 2.5 GB")
            if nvidia
            else TorchBuild(None, "about 300 MB")
        )
    return (
        TorchBuild(None, "about 3 GB") if nvidia else TorchBuild("https://download.pytorch.org/whl/cpu", "about 400 MB")
    )
