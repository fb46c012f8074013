"""Compares a new version with the live one, on series that neither was fitted to when it answered.

The new version answers by its held-out scores. The live one classifies the series that it never saw, and
for those that both were trained on, its own held-out answers stand.
"""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from wavewords.engine.report import HeldOutGroups
from wavewords.engine.scoring import p_value_of
from wavewords.engine.uncertainty import binomial_tail, effective_count
from wavewords.errors import InvalidBundle
from wavewords.model.compatibility import input_change, label_change
from wavewords.model.fit import FittedModel
from wavewords.model.model import Model
from wavewords.training.seen import Seen

MOST_SERIES = 2_000
CLEAR_GAP, CLEAR_P_VALUE = 0.05, 0.01  # a difference in accuracy is clear if it is this large and this sure


@dataclass(frozen=True)
class LiveFiles:
    version_id: str
    bundle: bytes
    seen: bytes | None  # an imported version has none, nor has one of release 1.0.0


@dataclass(frozen=True)
class Comparison:
    live_id: str
    live_p_value: float | None
    series: int
    accuracy: float
    live_accuracy: float
    worse: bool  # clearly
    explains_reports: bool  # if the new report is lower, that is because it covers harder data


def compare(new: FittedModel, files: LiveFiles) -> Comparison | None:
    """None if the live version cannot be used, or no series is fair to both."""
    with suppress(InvalidBundle):
        live, seen = Model.from_bytes(files.bundle), Seen.from_bytes(files.seen) if files.seen else None
        card = new.model.card
        if not (
            input_change(card.signature, live.card.signature) or label_change(card.labels, live.card.labels)
        ):
            return _compare(new, live, seen, files.version_id)
    return None


def _compare(new: FittedModel, live: Model, seen: Seen | None, live_id: str) -> Comparison | None:
    folds, report, rows = new.folds, new.model.card.report, new.held_out.rows
    # On the live version's classes alone: new ones make the task harder, not the version worse.
    classes = np.array([new.model.card.labels.index(label) for label in live.card.labels])
    correct = classes[new.held_out.scores[:, classes].argmax(axis=1)] == folds.y[rows]
    accepted, lengths = live.card.signature.accepted_lengths, folds.batch.lengths[rows]
    unseen = np.isin(folds.y[rows], classes) & (lengths >= accepted.start) & (lengths < accepted.stop)
    right = wrong = np.zeros(len(rows), bool)
    alike = held_out_alike(report.held_out, live.card.report.held_out)
    if seen:
        if alike:
            right, wrong = (
                unseen & np.isin(new.fingerprints[rows, 0], one) for one in (seen.right, seen.wrong)
            )
        unseen &= ~np.isin(folds.groups.numbers[rows], folds.groups.numbers[seen.holds(new.fingerprints)])
    fair = np.random.default_rng(folds.seed).permutation(np.flatnonzero(unseen | right | wrong))[:MOST_SERIES]
    if not len(fair):
        return None
    live_correct, asked = right & ~wrong, fair[unseen[fair]]
    if len(asked):
        answers = live.bundle.scores(folds.batch.take(rows[asked])).argmax(axis=1)
        live_correct[asked] = classes[answers] == folds.y[rows[asked]]

    gains = correct[fair].astype(float) - live_correct[fair]
    weight = effective_count(gains, folds.y[rows[fair]], folds.groups.take(rows[fair])) / len(fair)
    p_value = binomial_tail(weight * (gains < 0).sum(), weight * (gains != 0).sum(), 0.5)  # the sign test
    worse = gains.mean() < -CLEAR_GAP and p_value < CLEAR_P_VALUE
    if seen is None or (report.held_out and report.held_out.unit == "sources"):
        # The live version may know these series, or their machines. Then its own report must bear it out.
        reported = live.card.report.accuracy or 0
        worse &= alike and correct[fair].mean() < reported - CLEAR_GAP
    explains = len(asked) < len(fair) or gains.mean() > CLEAR_GAP or (seen is None and not worse)
    accuracies = float(correct[fair].mean()), float(live_correct[fair].mean())
    return Comparison(
        live_id, p_value_of(live.card.report), len(fair), *accuracies, bool(worse), bool(explains)
    )


def held_out_alike(new: HeldOutGroups | None, live: HeldOutGroups | None) -> bool:
    """Whether two reports are of one difficulty. One of release 1.0.0 is taken to hold out no source."""
    return new.unit == live.unit if new and live else all(one.unit != "sources" for one in (new, live) if one)
