"""Learning a codebook: a trial shows which families suit the data, and those get most of the groups."""

import numpy as np

from wavewords.engine.arrays import Floats, Ints
from wavewords.engine.batch import Batch
from wavewords.engine.classifiers.ridge_dual import Problem, Scaling, Solution, gram_of
from wavewords.engine.folds import Folds
from wavewords.engine.multibrief.codebook import Codebook
from wavewords.engine.multibrief.count import WORDS
from wavewords.engine.multibrief.families import FAMILIES, centre_and_gain, draw_speller
from wavewords.engine.multibrief.spectrum import frame_for, spectra
from wavewords.engine.vectorizer import Features
from wavewords.engine.work import Work, chunks

DONORS = 64  # series that give the thresholds
TRIAL_GROUPS = 24  # for each family
TRIAL_SERIES = 256
TRIAL_PENALTY = 0.01
GOOD_ENOUGH = 0.05  # errors well below this count as alike, so an easy task keeps many families
SHARPNESS = 4  # a family's merit falls with this power of its held-out error
PROOF = 100  # held-out series, with at most one mistake in so many, show that a task is solved


def learn_codebook(batch: Batch, folds: Folds | None, groups: int, normalize: bool, work: Work) -> Codebook:
    rng = np.random.default_rng(work.seed)
    donors = batch.take(rng.permutation(len(batch))[:DONORS])
    shares = np.ones(len(FAMILIES))
    if folds is not None and len((problem := Problem.sample(folds, TRIAL_SERIES)).tested):
        trial = _draw(np.full(len(FAMILIES), TRIAL_GROUPS), batch, donors, normalize, rng)
        shares = _shares(_solve_each(trial, batch, problem, work), problem, folds)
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


def _solve_each(trial: Codebook, batch: Batch, problem: Problem, work: Work) -> list[Solution]:
    """Ridge regression on each family alone."""
    features = Features.of(trial, batch.take(problem.rows), work)[:]
    solutions = []
    for columns in chunks(trial.size, TRIAL_GROUPS * WORDS):
        table = features[:, columns].copy()
        Scaling.fit_apply(table)
        solutions.append(problem.solve(gram_of(table), TRIAL_PENALTY))
    return solutions


def _shares(solutions: list[Solution], problem: Problem, folds: Folds) -> Floats:
    """Half by each family's own merit; half by its weight in the best blend, which rewards variety."""
    from scipy.optimize import nnls

    errors = np.array([solution.error for solution in solutions]) + GOOD_ENOUGH
    merits = (errors.min() / errors) ** SHARPNESS
    scores = np.stack([solution.scores for solution in solutions], axis=-1)
    steady = merits * [not family.drifts for family in FAMILIES]
    if _solved(scores @ steady, problem, folds):
        merits = steady  # nothing is gained by leaning on what a new sensor or another speed would change
    targets = problem.targets[problem.tested]
    mean = targets.mean(axis=0)
    votes = ((scores - mean[:, None]) * (merits > 0)).reshape(-1, len(merits))
    blend = nnls(votes, (targets - mean).ravel(), maxiter=1000)[0]
    return np.asarray(merits / merits.sum() + blend / (blend.sum() + 1e-9))


def _solved(scores: Floats, problem: Problem, folds: Folds) -> bool:
    """Whether these held-out scores are nearly all right, and mostly right for every class."""
    wrong = scores.argmax(axis=1) != problem.targets[problem.tested].argmax(axis=1)
    y = folds.y[problem.rows[problem.tested]]
    tested, missed = (np.bincount(labels, minlength=folds.classes) for labels in (y, y[wrong]))
    return bool(len(y) >= PROOF * max(wrong.sum(), 1) and (10 * missed < tested).all())
