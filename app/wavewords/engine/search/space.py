"""What the published methods share: their options, and the plan of their search."""

import math
from abc import abstractmethod
from typing import Annotated, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from wavewords.engine.batch import Batch
from wavewords.engine.chain import MAX_SIZE
from wavewords.engine.classifiers.learner import TRAINING_ROOM
from wavewords.engine.classifiers.registry import CLASSIFIERS, ClassifierName
from wavewords.engine.classifiers.trials import sample_size
from wavewords.engine.codebooks.base import MAX_WORDS
from wavewords.engine.descriptor import MAX_VALUES, ChannelScaling, Descriptor, Step
from wavewords.engine.encoders.bossanova import MAX_BINS, MAX_NEIGHBOURS
from wavewords.engine.encoders.registry import ENCODERS, EncoderName
from wavewords.engine.grid import Choices, ParamGrid, Params, candidates, first
from wavewords.engine.method import Method
from wavewords.errors import InvalidInput, LimitExceeded
from wavewords.limits import Limits

MAX_CANDIDATES = 4096
PER_WORD = 4  # training keypoints at least: with a word each, no two series would share one


class SearchSpace(Method):
    """The options that a search may vary, and the limits that they must keep."""

    normalize: bool = False
    grid: Literal["pruned", "full"] = "pruned"
    step: Choices[Step] = None
    words: Choices[Annotated[int, Field(ge=2, le=MAX_WORDS)]] = None
    encoder: EncoderName = "bow"
    bins: Choices[Annotated[int, Field(ge=1, le=MAX_BINS)]] = None
    neighbours: Choices[Annotated[int, Field(ge=1, le=MAX_NEIGHBOURS)]] = None
    reach: Choices[Annotated[float, Field(ge=0.1, le=1e6)]] = None
    classifier: ClassifierName = "svm"
    cost: Choices[Annotated[float, Field(ge=1e-3, le=1e4)]] = None
    gamma: Choices[Annotated[float, Field(ge=1e-3, le=1e3)]] = None
    trees: Choices[Annotated[int, Field(ge=1, le=2000)]] = None

    leading: ClassVar[tuple[str, ...]] = ("width",)  # the options that matter most, searched first

    @abstractmethod
    def descriptor_grid(self, length: int, channels: int, full: bool) -> ParamGrid:
        """What to try for its options when they are left out. A full grid has the paper's `words` too."""

    @abstractmethod
    def descriptor_size(self, params: Params, channels: int) -> int: ...

    @abstractmethod
    def descriptor(self, params: Params, scaling: ChannelScaling, batch: Batch, seed: int) -> Descriptor: ...

    def keypoints(self) -> int:
        """How many the default step leaves in a series, at least."""
        return 1024

    def settle(self, params: Params) -> Params:
        """A point of the grid as options, where its axes are not options themselves."""
        return params

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        encoder, learner = ENCODERS[self.encoder], CLASSIFIERS[self.classifier]
        if encoder.signed and not learner.signed:
            raise ValueError(
                f"the classifier {self.classifier} compares histograms by the chi-squared distance, which "
                f"is undefined for the negative values of {self.encoder}. Use the classifier svm, or the "
                "encoder bow"
            )
        for stage, chosen, parts in (
            ("encoder", self.encoder, ENCODERS),
            ("classifier", self.classifier, CLASSIFIERS),
        ):
            grids = {name: part.grid for name, part in parts.items()}
            for option in self._given():
                owners = [name for name, grid in grids.items() if option in grid]
                if owners and chosen not in owners:
                    raise ValueError(
                        f"{option} is an option of the {stage} {' or '.join(owners)}, but the {stage} is "
                        f"{chosen}. Leave it out, or change the {stage}"
                    )
        return self

    def check_limits(self, batch: Batch, classes: int, limits: Limits) -> None:
        grid, sweeps = self.plan(batch)
        count = math.prod(len(grid[name]) for name in sweeps[0])
        scores = 8 * classes * min(len(batch), sample_size(classes))  # bytes kept of each candidate
        most = min(MAX_CANDIDATES, max(1, TRAINING_ROOM * limits.max_model_bytes // scores))
        if count > most:
            raise LimitExceeded(
                f"options: the search would try {count:,} candidates; the limit is {most:,}. "
                "Give shorter lists, or use the pruned grid."
            )
        # What the user asked for must fit. The search passes over its own ideas that do not.
        leads = candidates({name: grid[name] for name in self.leading})
        for asked in candidates(self._given()):
            points = [{**first(grid), **lead, **asked} for lead in leads]
            if not any(self.allows(point, batch, classes, limits) for point in points):
                self._check_one(self.settle(points[0]), batch, classes, limits)

    def allows(self, point: Params, batch: Batch, classes: int, limits: Limits) -> bool:
        try:
            self._check_one(self.settle(point), batch, classes, limits)
        except InvalidInput:
            return False
        return True

    def _check_one(self, params: Params, batch: Batch, classes: int, limits: Limits) -> None:
        values = self.descriptor_size(params, batch.channels)
        size = params["words"] * ENCODERS[self.encoder].per_word(values, params)
        for what, amount, limit in (
            ("values in a descriptor", values, MAX_VALUES),
            ("values in a vector", size, MAX_SIZE),
            ("values in the codebook", params["words"] * values, min(1 << 24, limits.max_model_bytes // 4)),
            ("bytes of training vectors", 4 * len(batch) * size, TRAINING_ROOM * limits.max_model_bytes),
        ):
            if amount > limit:
                raise LimitExceeded(
                    f"options: these would need {amount:,} {what}; the limit is {limit:,}. "
                    "Use fewer words, a smaller descriptor, or less data."
                )
        if ENCODERS[self.encoder].remembers:
            most = max(2, _keypoints(batch, params["step"]) // 2)
            if params["words"] > most:
                raise InvalidInput(
                    f"options.words: {self.encoder} needs two training keypoints a word, or its vectors are "
                    f"all zero. Expected at most {most:,}, got {params['words']:,}. Use fewer."
                )
        CLASSIFIERS[self.classifier].check_limits(len(batch), size, classes, limits, **params)

    def plan(self, batch: Batch) -> tuple[ParamGrid, list[list[str]]]:
        """The values of every option, and the sweeps: which options vary together, in turn.

        The first sweep crosses the leading options with the user's lists. Each later one varies a
        single option around the best so far; the last, the classifier's options.
        """
        length, full, given = int(np.median(batch.lengths)), self.grid == "full", self._given()
        step, learner = min(max(1, length // self.keypoints()), 8), CLASSIFIERS[self.classifier]
        encoder = ENCODERS[self.encoder].grid
        grid = {**self.descriptor_grid(length, batch.channels, full)}
        grid |= {name: values[:1] if full else values for name, values in encoder.items() if name not in grid}
        grid |= {"step": (step,) if full else (step, 2 * step), **learner.grid, **given}
        if "words" not in given:
            most = max(2, _keypoints(batch, max(grid["step"])) // PER_WORD)
            grid["words"] = tuple(dict.fromkeys(min(words, most) for words in grid["words"]))
        crossed = [name for name in grid if full or name in self.leading or name in given]
        rest = [name for name in grid if name not in crossed and len(grid[name]) > 1]
        last = [name for name in rest if name in learner.grid]
        return grid, [crossed, *([name] for name in rest if name not in last), *([last] if last else [])]

    def _given(self) -> ParamGrid:
        return {name: tuple(dict.fromkeys(values)) for name, values in self if isinstance(values, list)}


def _keypoints(batch: Batch, step: int) -> int:
    return int((-(-batch.lengths // step)).sum())
