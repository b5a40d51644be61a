from dataclasses import replace

import numpy as np
import pytest

from blender_motion.core.root import Root
from motion_backend.data import features, wording
from motion_backend.data.cleaning import clean
from motion_backend.data.corpus import Trial, read_corpus
from motion_backend.data.labels import find_spans


def test_features_hold_the_whole_motion_and_mirror_with_it(make):
    take = make("dance")
    rows = features.encode(take)
    assert np.allclose(features.decode(rows, Root.under(take)).positions, take.positions, atol=1e-4)
    assert np.allclose(features.mirror(rows), features.encode(take.mirrored()), atol=0.006)  # the head is off centre


def test_a_corpus_reads_back_as_written(corpus, make):
    trial = read_corpus(corpus, "train")[0]
    assert trial.captions[0].text == "walk" and np.allclose(trial.take.positions, make("walk", 5).positions, atol=0.004)


def test_cleaning_levels_the_floor_and_cuts_out_a_glitch(make):
    take = make("walk", 6)
    hips = take.hips + [0, 0, 0.2] + np.outer(np.arange(len(take)) >= 70, [1, 0, 0])
    pieces = clean([Trial("1_1", "walk", replace(take, hips=hips), ())])
    assert len(pieces) == 2
    assert pieces[0].take.hips[:, 2].mean() == pytest.approx(take.hips[:, 2].mean(), abs=0.03)
    assert not clean([Trial("1_1", "climb stairs", take, ())])


def test_labels_come_from_the_motion_and_not_from_the_title(make):
    names = {action.name for action in find_spans(clean([Trial("1_1", "walk", make("walk backwards"), ())]))}
    assert "walk backwards" in names and "walk" not in names


def test_wordings_conjugate_and_mirror():
    assert {"a person waves the left hand", "waving the left hand"} <= set(wording.wordings("wave the left hand"))
    assert wording.mirrored("turn left, leftover right") == "turn right, leftover left"
