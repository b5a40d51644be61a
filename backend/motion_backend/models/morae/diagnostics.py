"""MoRAE's measures of a latent space (§3). Samples are rows."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

NOISE_FLOOR = 0.02


def kappa_flow(samples: Tensor) -> float:
    """Eq. 1: the condition number of the standardised covariance, over a floor."""
    samples = samples.double()
    standardised = (samples - samples.mean(0)) / samples.std(0).clamp(min=1e-9)
    eigenvalues = torch.linalg.eigvalsh(torch.cov(standardised.T)) + NOISE_FLOOR**2
    return float(eigenvalues[-1] / eigenvalues[0])


def effective_rank(samples: Tensor) -> float:
    """How many directions the samples use. That of a collapsed encoder is near one."""
    shares = torch.linalg.svdvals(samples - samples.mean(0)) + 1e-6 * samples.norm() * (
        torch.arange(min(samples.shape)) == 0
    )
    return float(torch.special.entr(shares / shares.sum()).sum().exp())


def spectral_probe(samples: Tensor, kappa: float) -> Tensor:
    """Eq. 9: an invertible map after which the covariance's eigenvalues fall geometrically from 1 to 1 / kappa."""
    values, vectors = torch.linalg.eigh(torch.cov(samples.double().T))
    whitening = vectors * values**-0.5 @ vectors.T
    rotation = torch.linalg.qr(torch.randn(whitening.shape, generator=torch.Generator().manual_seed(0)))[0]
    return (rotation * kappa ** torch.linspace(0, -0.5, len(values))) @ whitening.float()


@dataclass(frozen=True)
class DecodedError:
    """Eq. 7: the decoded cost of a flow's residuals is the product of these three."""

    m_lat: float  # their size
    g_iso: float  # the decoder's mean gain
    rho_align: float  # over one where they lie along directions that the decoder amplifies

    @property
    def m_dec(self) -> float:
        return self.m_lat * self.g_iso * self.rho_align


def decoded_error(decode: Callable[[Tensor], Tensor], latents: Tensor, residuals: Tensor) -> DecodedError:
    """Eq. 8. The trace of the pullback metric is Hutchinson's estimate, from a random sign for each coordinate."""

    def gain(directions: Tensor) -> float:
        pushed = torch.autograd.functional.jvp(decode, latents, directions)[1]
        return float(pushed.square().sum() / directions.square().sum())

    signs = torch.randint(2, latents.shape, generator=torch.Generator().manual_seed(0)).to(latents) * 2 - 1
    g_iso = gain(signs)
    return DecodedError(float(residuals.square().mean()), g_iso, gain(residuals) / g_iso)
