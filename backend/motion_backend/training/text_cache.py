"""Encodes each training text once, and keeps the result beside the run."""

import hashlib
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor
from tqdm import tqdm

from ..models.store import save_tensors
from ..models.text_encoder import TextEncoder


def encoded_texts(texts: list[str], encoder_name: str, path: Path, device: torch.device) -> dict[str, Tensor]:
    keys = {text: hashlib.sha256(f"{encoder_name}\n{text}".encode()).hexdigest()[:24] for text in texts}
    cached = load_file(path) if path.exists() else {}
    if missing := sorted((text for text in texts if keys[text] not in cached), key=len):
        encoder = TextEncoder(encoder_name, device)
        for start in tqdm(range(0, len(missing), 128), "Encoding texts", leave=False):
            batch = missing[start : start + 128]
            cached |= {keys[text]: row.half().cpu() for text, row in zip(batch, encoder.encode(batch), strict=True)}
        save_tensors(cached, path)
    return {text: cached[key].to(device) for text, key in keys.items()}
