"""Draws captioned clips of one length, with rare actions as likely as their weight says."""

from dataclasses import dataclass

import numpy as np

from blender_motion.core.arrays import Array
from blender_motion.core.shot import normal_prompt

from . import features, wording
from .clips import Cutter
from .corpus import Trial
from .labels import Span, find_spans

CAPTION_SHARE = 0.22
UNLABELLED_SHARE = 0.05

Wording = tuple[str, str]  # a text, and the text of the mirrored motion


@dataclass(frozen=True)
class Pool:
    """Spans that are drawn from together."""

    weight: float
    spans: list[Span]
    wordings: list[list[Wording]]  # for each span
    limits: Array  # (spans, 2) the shortest and longest clip
    odds: Array  # (spans,)
    sided: bool = False


class Dataset:
    def __init__(self, trials: list[Trial], captions_only: bool = False) -> None:
        self.features = [features.encode(trial.take) for trial in trials]
        self._cutter = Cutter(self.features)
        self._pools: list[Pool] = []
        self.synonyms: list[list[str]] = []  # each list's texts ask for one action, on one side
        labelled = {} if captions_only else find_spans(trials)
        for action, spans in labelled.items():
            said = wording.wordings(action.commands, action.paraphrases)
            rows = np.concatenate([self.features[span.trial][span.start : span.stop] for span in spans])
            if np.abs(rows[:, features.ROOT]).mean() < 0.1 and rows[:, features.HIPS][:, 2].mean() > 0.75:
                said += [text for command in action.commands for text in wording.while_standing(command)]
            texts = [(text, wording.mirrored(text)) for text in said]
            sided = [[text for text, other in texts if text != other], [other for _, other in texts]]
            self.synonyms += sided if action.sided else [said]
            limits = np.array([self._cutter.limits(span) for span in spans])
            odds = np.array([1.0 if span.event else span.stop - span.start for span in spans])
            self._pools.append(Pool(action.weight, spans, [texts] * len(spans), limits, odds, action.sided))
        scale = max(sum(action.weight for action in labelled), 1) / (1 - CAPTION_SHARE - UNLABELLED_SHARE)

        captions = [(index, caption) for index, trial in enumerate(trials) for caption in trial.captions]
        spans = [Span(index, caption.start, caption.stop) for index, caption in captions]
        captioned = [[(normal_prompt(c.text), normal_prompt(c.mirrored_text))] for _, c in captions]
        # A caption is loose in time, so a clip must show most of what it covers.
        self._add_plain(CAPTION_SHARE * scale, spans, captioned, least_share=0.65)
        spans = [] if captions_only else [Span(index, 0, len(trial.take)) for index, trial in enumerate(trials)]
        self._add_plain(UNLABELLED_SHARE * scale, spans, [[("", "")]] * len(spans), least_share=0)

    @property
    def longest(self) -> int:
        return int(min(max((pool.limits[:, 1].max() for pool in self._pools), default=0), 10_000))

    def texts(self) -> list[str]:
        return sorted({text for pool in self._pools for said in pool.wordings for pair in said for text in pair})

    def draw(self, count: int, frames: int, rng: np.random.Generator) -> tuple[Array, list[str]]:
        """(count, frames, WIDTH) and the texts. A text that names a side comes with its mirror, for contrast."""
        odds = [pool.odds * (pool.limits[:, 0] <= frames) * (frames <= pool.limits[:, 1] * 1.1) for pool in self._pools]
        if not any(o.any() for o in odds):  # in a small corpus, no caption may suit this length
            odds = [pool.odds * (frames <= pool.limits[:, 1] * 1.1) for pool in self._pools]
        # A pool with few spans of this length would be learned by heart.
        weights = np.array(
            [min(pool.weight, 2 * np.count_nonzero(o)) for pool, o in zip(self._pools, odds, strict=True)]
        )
        clips: list[Array] = []
        texts: list[str] = []
        while len(clips) < count:
            chosen = rng.choice(len(weights), p=weights / weights.sum())
            pool, index = self._pools[chosen], rng.choice(len(odds[chosen]), p=odds[chosen] / odds[chosen].sum())
            clip = self._cutter.cut(pool.spans[index], frames, rng)
            said = pool.wordings[index][rng.integers(len(pool.wordings[index]))]
            # Asked just to "wave", a model that saw both sides waves half of each arm. It is shown the right.
            for side in (0, 1) if said[0] != said[1] else (1 if pool.sided else int(rng.integers(2)),):
                clips.append(features.mirror(clip) if side else clip)
                texts.append(said[side])
        return np.stack(clips[:count]), texts[:count]

    def _add_plain(self, weight: float, spans: list[Span], said: list[list[Wording]], least_share: float) -> None:
        if spans:
            lengths = np.array([span.stop - span.start for span in spans])
            limits = np.column_stack([least_share * lengths, lengths / 1.1])
            self._pools.append(Pool(weight, spans, said, limits, np.sqrt(lengths)))
