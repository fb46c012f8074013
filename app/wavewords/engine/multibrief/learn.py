"""Learning a codebook: a trial shows which families suit the data, and those get most of the groups."""

import numpy as np

from wavewords.engine.arrays import Floats, Ints
from wavewords.engine.batch import Batch
from wavewords.engine.classifiers.ridge_dual import Problem, Scaling, gram_of
from wavewords.engine.folds import Folds
from wavewords.engine.multibrief.codebook import Codebook
from wavewords.engine.multibrief.count import WORDS
from wavewords.engine.multibrief.families import FAMILIES, centre_and_gain, draw_speller
from wavewords.engine.multibrief.spectrum import frame_for, spectra
from wavewords.engine.vectorizer import Features
from wavewords.engine.work import Work, chunks

DONORS = 64  # series that give the thresholds
TRIAL_GROUPS = 16  # for each family
TRIAL_SERIES = 256
TRIAL_PENALTY = 0.01
GOOD_ENOUGH = 0.02  # errors well below this count as alike, so an easy task keeps many families
STEPS, RATE, LONGEST_STEP = 2, 6, 1.5  # on the logarithms of the shares
PROOF = 100  # held-out series, with at most one mistake in so many, show that a task is solved


def learn_codebook(batch: Batch, folds: Folds | None, groups: int, normalize: bool, work: Work) -> Codebook:
    rng = np.random.default_rng(work.seed)
    donors = batch.take(rng.permutation(len(batch))[:DONORS])
    shares = np.ones(len(FAMILIES))
    if folds is not None and len((problem := Problem.sample(folds, TRIAL_SERIES)).tested):
        trial = _draw(np.full(len(FAMILIES), TRIAL_GROUPS), batch, donors, normalize, rng)
        shares = _shares(_grams(trial, batch.take(problem.rows), work), problem, folds)
    # Drawn anew, so that the held-out scores do not profit from the trial's lucky tests.
    ends = np.round(shares.cumsum() / shares.sum() * groups).astype(np.int64)
    return _draw(np.diff(ends, prepend=0), batch, donors, normalize, rng)


def _draw(groups: Ints, batch: Batch, donors: Batch, normalize: bool, rng: np.random.Generator) -> Codebook:
    families = [family for family, count in zip(FAMILIES, groups, strict=True) for _ in range(count)]
    length = int(np.median(batch.lengths))
    frame = frame_for(length)
    donor_spectra = spectra(donors, centre_and_gain(donors)[1], frame)
    return Codebook(
        draw_speller([f for f in families if not f.spectral], donors, length, normalize, rng),
        draw_speller([f for f in families if f.spectral], donor_spectra, frame // 2, normalize, rng),
        frame,
        int(batch.lengths.min()),
        int(batch.lengths.max()),
    )


def _grams(trial: Codebook, batch: Batch, work: Work) -> Floats:
    """(families, series, series)"""
    features = Features.of(trial, batch, work)[:]
    grams = np.empty((len(FAMILIES), len(batch), len(batch)))
    for gram, columns in zip(grams, chunks(trial.size, TRIAL_GROUPS * WORDS), strict=True):
        table = features[:, columns].copy()
        Scaling.fit_apply(table)
        gram[:] = gram_of(table)
    return grams


def _shares(grams: Floats, problem: Problem, folds: Folds) -> Floats:
    """From equal shares, a few steps down the held-out error. More steps would fit the trial's noise."""

    def blend(shares: Floats) -> Floats:
        return np.tensordot(shares / shares.sum(), grams, 1)

    shares = np.array([not family.reads_offset for family in FAMILIES], np.float64)
    # An offset often marks the recording and changes when a sensor is remounted: use it only if needed.
    if not _solved(problem.solve(blend(shares), TRIAL_PENALTY).scores, problem, folds):
        shares[:] = 1
    for _ in range(STEPS):
        gram = blend(shares)
        error = problem.solve(gram, TRIAL_PENALTY).error + GOOD_ENOUGH
        slopes = np.tensordot(grams, problem.gradient(gram, TRIAL_PENALTY)) / error
        slopes -= slopes @ shares / shares.sum()  # what one family gains, the others lose
        shares *= np.exp(-np.clip(RATE * slopes, -LONGEST_STEP, LONGEST_STEP))
    return shares


def _solved(scores: Floats, problem: Problem, folds: Folds) -> bool:
    """Whether these held-out scores are nearly all right, and mostly right for every class."""
    wrong = scores.argmax(axis=1) != problem.targets[problem.tested].argmax(axis=1)
    y = folds.y[problem.rows[problem.tested]]
    tested, missed = (np.bincount(labels, minlength=folds.classes) for labels in (y, y[wrong]))
    return bool(len(y) >= PROOF * max(wrong.sum(), 1) and (10 * missed < tested).all())
