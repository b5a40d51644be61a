import pytest
import torch

from motion_backend.data import features
from motion_backend.models.morae.diagnostics import (
    NOISE_FLOOR,
    decoded_error,
    effective_rank,
    kappa_flow,
    spectral_probe,
)


@pytest.fixture
def white():
    return torch.randn(50_000, 2, generator=torch.Generator().manual_seed(0))


def test_kappa_of_two_correlated_channels(white):
    correlated = white @ torch.linalg.cholesky(torch.tensor([[1, 0.8], [0.8, 1]])).T
    assert kappa_flow(correlated * torch.tensor([1, 50])) == pytest.approx(1.8 / 0.2, rel=0.03)


def test_kappa_of_a_flat_direction_stops_at_the_floor(white):
    assert kappa_flow(white[:, [0, 0]]) == pytest.approx(2 / NOISE_FLOOR**2 + 1, rel=1e-3)


def test_the_probe_imposes_its_condition_number(white):
    assert float(torch.linalg.cond(torch.cov((white @ spectral_probe(white, 100).T).T))) == pytest.approx(100, rel=0.01)


def test_the_decoded_error_of_a_linear_decoder(white):
    error = decoded_error(lambda z: z * torch.tensor([3.0, 1]), white, torch.tensor([2.0, 0]).expand_as(white))
    assert (error.m_lat, error.g_iso, error.rho_align, error.m_dec) == pytest.approx((2, 5, 9 / 5, 18), rel=1e-3)


def test_effective_rank_tells_a_collapse(white):
    assert (effective_rank(white), effective_rank(white[:, [0, 0]])) == pytest.approx((2, 1), abs=0.01)


def test_the_shipped_jepa_has_not_collapsed_and_the_tokenizer_rebuilds_motion(generator, make):
    flow = generator.library.load("morae").cpu()
    motion = flow.scaler.normalise(
        torch.stack([torch.from_numpy(features.encode(make(t))[:96]) for t in ("dance", "run", "sit down")])
    )
    assert effective_rank(flow.tokenizer.jepa(motion).flatten(0, 1)) > 15
    assert (flow.decode(flow.encode(motion)) - motion).square().mean() < 0.05
