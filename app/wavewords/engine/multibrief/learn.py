"""Learning a codebook: a small trial shows which families suit the data, and those get most of the groups."""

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
from wavewords.engine.work import Work

DONORS = 64
TRIAL_GROUPS = 16  # for each family
TRIAL_SERIES = 256
TRIAL_PENALTY = 0.01
GOOD_ENOUGH = 0.05  # errors well below this count as alike, so an easy task keeps every family
SHARPNESS = 4  # a family's share falls with this power of its held-out error


def learn_codebook(batch: Batch, folds: Folds | None, groups: int, normalize: bool, work: Work) -> Codebook:
    rng = np.random.default_rng(work.seed)
    donors = batch.take(rng.permutation(len(batch))[:DONORS])
    shares = np.array([family.prior for family in FAMILIES], np.float64)
    if folds is not None:
        trial = _draw(np.full(len(FAMILIES), TRIAL_GROUPS), batch, donors, normalize, rng)
        errors = _errors(trial, batch, Problem.sample(folds, TRIAL_SERIES), work) + GOOD_ENOUGH
        shares *= (errors.min() / errors) ** SHARPNESS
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


def _errors(trial: Codebook, batch: Batch, problem: Problem, work: Work) -> Floats:
    """The held-out squared error of ridge regression on each family alone."""
    features = Features.of(trial, batch.take(problem.rows), work)[:]
    errors = []
    for table in features.reshape(len(features), len(FAMILIES), TRIAL_GROUPS * WORDS).transpose(1, 0, 2):
        table = np.ascontiguousarray(table)
        Scaling.fit_apply(table)
        errors.append(problem.solve(gram_of(table), TRIAL_PENALTY).error)
    return np.array(errors)
