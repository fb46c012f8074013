from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view

from tests.engine.fitting import batch_of, fitted, slow_and_fast, waves
from tests.engine.test_damaged_stages import load_changed, put
from tests.signals import UP, ZIG, up_and_zig
from wavewords.engine.batch import Batch
from wavewords.engine.context import FitContext
from wavewords.engine.folds import Folds
from wavewords.engine.multibrief.bank import Source
from wavewords.engine.multibrief.count import TILE
from wavewords.engine.multibrief.drift import drifted
from wavewords.engine.multibrief.method import MultiBrief
from wavewords.engine.multibrief.spectrum import spectra
from wavewords.engine.vectorizer import Features
from wavewords.errors import InvalidBundle


def codebook_for(series, y=None, seed=0, **options):
    batch = batch_of(series)
    folds = None if y is None else Folds.of(batch, np.asarray(y))
    return MultiBrief(**{"groups": 48, **options}).fit_vectorizer(batch, folds, FitContext(seed=seed))


def classes(bundle, series):
    return bundle.scores(batch_of(series)).argmax(1).tolist()


def plain_row(word_tests, series, row, time):
    channel, source, standard, level = word_tests.rows[row]
    samples, length = series[channel], series.shape[1]
    time = np.arange(time[0], time[-1] + 2**level)
    centred = (samples - samples.mean()) * word_tests.gain[channel]
    if standard and centred.any():
        centred /= centred.std()
    before, now, after = (centred[(time + lag).clip(0, length - 1)] for lag in (-1, 0, 1))
    values = {
        Source.ZERO: 0.0 * time,
        Source.CLOCK: time / length,
        Source.LEVEL: now + (samples.mean() - word_tests.centre[channel]) * word_tests.gain[channel],
        Source.ISLAND: now * (time >= 0) * (time < length),
        Source.LOOP: centred[time % length],
        Source.SLOPE: after - now,
        Source.ROUGH: abs(after - now),
        Source.BEND: abs(after - 2 * now + before),
    }.get(source, now)
    pool = {Source.HIGH: np.max, Source.LOW: np.min}.get(source, np.mean)
    return pool(sliding_window_view(values, 2**level), axis=1)


def plain_counts(word_tests, series):
    """The oracle of the compiled loops, in float64."""
    time, counts = np.arange(series.shape[1]), np.zeros((word_tests.groups, 64), int)
    for group, (tests, thresholds) in enumerate(zip(word_tests.taps, word_tests.thresholds, strict=True)):
        taps = np.array(
            [[plain_row(word_tests, series, row, time + lag) for row, lag in test] for test in tests]
        )
        bits = taps[:, 0] - taps[:, 1] > thresholds[:, None]
        counted = time - time % word_tests.steps[group]
        counts[group] = np.bincount(2 ** np.arange(6) @ bits[:, counted], minlength=64)
    return counts.ravel()


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(1, 3), st.integers(1, 100), st.integers(1, 150), st.booleans())
def test_the_vector_is_the_count_that_plain_numpy_gives(channels, trained, length, normalize):
    rng = np.random.default_rng(length)
    book = codebook_for(rng.normal(size=(4, channels, trained)), normalize=normalize)
    batch = batch_of([rng.normal(size=(channels, length))])
    parts = plain_counts(book.in_time, batch[0]), plain_counts(book.on_spectrum, book.spectra(batch)[0])
    assert abs(book.encode(batch)[0] - np.concatenate(parts)).sum() <= 4  # float32 may flip a bit or two


@pytest.mark.parametrize(("trained", "length"), [(700, 700), (700, 1), (700, 333), (2000, TILE + 45)])
def test_groups_on_pooled_rows_are_counted_in_steps(trained, length):
    rng = np.random.default_rng(0)
    book, series = codebook_for(rng.normal(size=(4, 2, trained)), groups=24), rng.normal(size=(2, length))
    tests, expected = book.in_time, plain_counts(book.in_time, series)
    assert tests.steps.min() == 1 and tests.steps.max() == tests.longest_step >= 4
    assert np.count_nonzero(book.encode(batch_of([series]))[0, : len(expected)] - expected) <= 8


def test_a_step_skips_no_sample_whatever_the_bundle_says():
    tests = load_changed(codebook_for(np.eye(700)[:4]), "in_time.longest_step", 4096).in_time
    _, source, _, level = np.moveaxis(tests.rows[tests.taps[..., 0]], -1, 0)
    assert ((source <= Source.CLOCK) | (2**level >= tests.steps[:, None, None])).all()
    assert (tests.taps[..., 1] % tests.steps[:, None, None] == 0).all()


def test_a_series_is_counted_alike_alone_and_among_other_lengths():
    rng = np.random.default_rng(0)
    series = [rng.normal(size=(1, length)) for length in (500, 37, 500, 501, 900)]
    book = codebook_for(series)
    alone = [book.encode(batch_of([one]))[0] for one in series]
    np.testing.assert_array_equal(book.encode(batch_of(series)), alone)


def test_the_oracle_is_tried_on_every_source():
    assert set(codebook_for(np.eye(40)).in_time.rows[:, 1]) == set(Source)


def test_a_series_of_several_tiles_is_counted_as_one():
    rng = np.random.default_rng(0)
    book, series = codebook_for(rng.normal(size=(4, 1, 60)), groups=16), rng.normal(size=(1, 2 * TILE + 45))
    expected = plain_counts(book.in_time, series)
    assert abs(book.encode(batch_of([series]))[0, : len(expected)] - expected).sum() <= 8


@pytest.mark.parametrize("length", [255, 256, 65_535, 65_536])
def test_counts_never_overflow_their_type(length):
    batch = Batch.of(np.zeros((1, 1, length)))
    book = codebook_for(list(batch), groups=16)
    vectors = Features.of(book, batch, FitContext()).vectors
    assert (vectors.reshape(16, 64).sum(axis=1)[: book.in_time.groups] == length).all()
    assert vectors.dtype == np.min_scalar_type(length)


@pytest.fixture(scope="module")
def ramp_or_zigzag():
    return fitted(up_and_zig()["series"], [0] * 4 + [1] * 4)


@pytest.mark.parametrize("length", [16, 17, 31, 60, 64])
def test_half_to_twice_the_trained_length_is_classified(ramp_or_zigzag, length):
    assert classes(ramp_or_zigzag, [np.linspace(0, 31, length), (ZIG * 2)[:length]]) == [0, 1]


@pytest.mark.parametrize("length", [48, 192])
def test_a_shorter_or_longer_stretch_of_the_same_signal_keeps_its_class_and_scale(length):
    rng = np.random.default_rng(0)
    bundle = fitted(*slow_and_fast(10, rng))
    series, y = slow_and_fast(10, rng, length=length)
    assert classes(bundle, series) == y.tolist()
    book, batch = bundle.vectorizer, Batch.of(series)
    squares = book.features(book.encode(batch), batch.lengths) ** 2
    np.testing.assert_allclose(squares[:, :64].sum(axis=1), 96, rtol=1e-5)


def test_duration_alone_tells_classes_apart():
    bundle = fitted([np.zeros(length) for length in (30, 31, 33, 60, 62, 64)], [0, 0, 0, 1, 1, 1])
    assert classes(bundle, [np.zeros(32), np.zeros(61)]) == [0, 1]


@pytest.mark.parametrize("normalize", [False, True])
def test_a_class_of_zeros_is_learned(normalize):
    bundle = fitted(
        [*up_and_zig()["series"], *np.zeros((4, 32))], np.arange(3).repeat(4), normalize=normalize
    )
    assert classes(bundle, [UP, ZIG, np.zeros(32)]) == [0, 1, 2]


@pytest.mark.parametrize(("gain", "offset"), [(1e-9, 0), (1, 1e6), (0.1, 0.3), (1e90, 0), (1e-200, 0)])
def test_integer_samples_tie_the_same_way_in_any_unit(gain, offset):
    series, y = np.random.default_rng(0).integers(0, 4, (12, 2, 50)).astype(float), np.arange(12) % 2
    plain, moved = (codebook_for(one, y).encode(Batch.of(one)) for one in (series, series * gain + offset))
    assert (plain != moved).mean() < 1e-3


def test_a_small_signal_survives_an_offset_that_training_never_saw():
    series, y = slow_and_fast(6, np.random.default_rng(0))
    book = codebook_for(series, y, normalize=True)
    assert (book.encode(Batch.of(series)) != book.encode(Batch.of(series * 1e-3 + 1e5))).mean() < 1e-2


@pytest.mark.parametrize("trained", [1e-320, 1, 1e100])
def test_extreme_samples_give_finite_scores_and_relevance(trained):
    series, y = slow_and_fast(4, np.random.default_rng(0))
    bundle = fitted(series / 2 * trained, y, groups=32)
    for size in (0, 1e-320, 1e100):
        assert np.isfinite(bundle.scores(Batch.of(series / 2 * size))).all()
        assert np.isfinite(bundle.explain(series[0] / 2 * size, 0)).all()


@pytest.mark.parametrize("length", [1, 2, 3])
@pytest.mark.parametrize("groups", [1, 64])
def test_the_shortest_series_and_the_smallest_codebook_train(length, groups):
    series, y = np.arange(8.0)[:, None].repeat(length, axis=1), [0] * 4 + [1] * 4
    bundle = fitted(series, y, groups=groups)
    assert load_changed(bundle.vectorizer, "shortest", length).size == groups * 64
    assert groups == 1 or classes(bundle, series) == y


def test_groups_go_to_the_families_that_tell_the_classes_apart():
    rng, y = np.random.default_rng(0), np.arange(60) % 2
    book = codebook_for(rng.normal(size=(60, 1, 64)) + y[:, None, None], y, groups=100)
    sources = book.in_time.rows[book.in_time.taps[..., 0], 1]
    assert (sources == Source.LEVEL).any(axis=(1, 2)).sum() > 80


def test_an_offset_is_not_relied_on_when_the_waveform_tells_as_much():
    rng = np.random.default_rng(0)
    series, y = slow_and_fast(60, rng)
    book = codebook_for(series + y[:, None, None], y)
    assert Source.LEVEL not in book.in_time.rows[:, 1]


def test_an_offset_is_relied_on_when_one_rare_class_needs_it():
    rng = np.random.default_rng(0)
    series, y = slow_and_fast(120, rng)
    bundle = fitted([*series, waves(12, 1, rng)[0] + 5], [*y, 2])
    assert classes(bundle, waves(12, 2, rng) + np.reshape([0, 5], (2, 1, 1))) == [1, 2]


def test_another_seed_draws_other_tests():
    one, same, other = (codebook_for(np.eye(40), seed=seed).in_time.thresholds for seed in (1, 1, 2))
    assert np.array_equal(one, same)
    assert not np.array_equal(one, other)


@pytest.mark.parametrize("trained", [96, 600])
@pytest.mark.parametrize("length", [1, 70, 96, TILE + 101])
def test_relevance_adds_up_to_the_score(trained, length):
    rng = np.random.default_rng(0)
    book = codebook_for(slow_and_fast(4, rng, channels=2, length=trained)[0])
    batch, weights = Batch.of(rng.normal(size=(1, 2, length))), rng.normal(size=book.size).astype(np.float32)
    score = book.features(book.encode(batch), batch.lengths)[0].astype(float) @ weights
    assert book.relevance(batch[0], weights).sum() == pytest.approx(score, abs=1e-3)


def test_relevance_falls_on_the_samples_that_a_word_reads():
    book = codebook_for(np.zeros((2, 2, 40)), groups=1)
    rows = np.array([[0, Source.ZERO, 0, 0], [1, Source.LEVEL, 0, 0], [1, Source.LEVEL, 0, 1]])
    taps = np.tile([[2, -3], [0, 0]], (1, 6, 1, 1))  # is the mean of two earlier samples above a half?
    word_tests = replace(book.in_time, rows=rows, taps=taps, thresholds=np.full((1, 6), 0.5, np.float32))
    silent = replace(word_tests, taps=taps[:0], thresholds=word_tests.thresholds[:0])
    series = np.zeros((2, 40))
    series[1, 20:22] = 1
    relevance = replace(book, in_time=word_tests, on_spectrum=silent).relevance(series, np.eye(64)[63])
    np.testing.assert_allclose(relevance, series / 2)


def test_relevance_of_a_stepped_group_falls_on_every_sample_that_it_pools():
    book = codebook_for(np.zeros((2, 1, 40)), groups=1)
    rows = np.array([[0, Source.ZERO, 0, 0], *([0, Source.LEVEL, 0, level] for level in range(4))])
    taps, thresholds = np.tile([[4, -4], [0, 0]], (1, 6, 1, 1)), np.full((1, 6), 0.9, np.float32)
    tests = replace(book.in_time, rows=rows, taps=taps, thresholds=thresholds, longest_step=4)
    series = np.zeros((1, 40))
    series[0, 20:28] = 1
    book = replace(book, in_time=tests, on_spectrum=replace(tests, taps=taps[:0], thresholds=thresholds[:0]))
    assert book.encode(batch_of([series]))[0, 63] == 4  # one moment, which stands for its step
    np.testing.assert_allclose(book.relevance(series, np.eye(64)[63]), series * np.sqrt(4) / 8)


@pytest.mark.parametrize("word_tests", ["in_time", "on_spectrum"])
@pytest.mark.parametrize(
    ("field", "change"),
    [
        ("rows", put((-1, 0), 1)),
        ("rows", put((0, 0), -1)),
        ("rows", put((0, 1), len(Source))),
        ("rows", put((0, 2), 2)),
        ("rows", put((0, 3), 1)),
        ("rows", put((-1, 3), 9)),
        ("rows", put((-1, 3), 64)),
        ("rows", lambda rows: np.tile(rows, (2, 1))),
        ("rows", lambda rows: rows[:1]),
        ("taps", put((0, 0, 0, 0), -1)),
        ("taps", put((0, 0, 1, 0), 10**6)),
        ("taps", put((0, 0, 0, 1), 4000)),
        ("taps", put((0, 0, 1, 1), -(2**63))),
        ("taps", lambda taps: taps[:, :5]),
        ("thresholds", lambda thresholds: thresholds[1:]),
        ("gain", put(0, 0)),
        ("centre", lambda centre: centre[:0]),
    ],
)
def test_damaged_tests_are_refused(word_tests, field, change):
    with pytest.raises(InvalidBundle):
        load_changed(codebook_for(np.eye(40)), f"{word_tests}.{field}", change)


@pytest.mark.parametrize(
    ("field", "value"), [("frame", 0), ("frame", 33), ("frame", 2**30), ("shortest", 41)]
)
def test_damaged_sizes_are_refused(field, value):
    with pytest.raises(InvalidBundle):
        load_changed(codebook_for(np.eye(40)), field, value)


def test_a_series_with_fewer_channels_never_reaches_the_compiled_loops():
    with pytest.raises(ValueError, match="Expected 2 channels"):
        codebook_for(np.ones((2, 2, 9))).encode(batch_of([UP]))


@pytest.mark.parametrize(("length", "starts"), [(50, [0]), (64, [0]), (128, [0, 32, 64]), (80, [0, 16])])
def test_the_spectrum_is_the_mean_over_tapered_frames(length, starts):
    series, span = np.random.default_rng(0).normal(3, 1, length), min(length, 64)
    inward = np.minimum(np.arange(span) + 0.5, span - np.arange(span) - 0.5) / (0.1 * span)
    frames = (
        sliding_window_view(series - series.mean(), span)[starts] * (1 - (1 - inward.clip(0, 1)) ** 2) ** 2
    )
    power = (abs(np.fft.rfft(frames, 64)[:, 1:]) ** 2).mean(axis=0) / span
    np.testing.assert_allclose(spectra(batch_of([series]), np.ones(1), 64)[0][0], power**0.25, rtol=1e-3)


def test_a_drifted_copy_is_the_same_tone_at_a_nearby_speed_and_another_gain():
    tone = np.sin(2 * np.pi * np.arange(1000) / 5)[None]
    copies = list(drifted(Batch.of([tone] * 20), np.random.default_rng(0)))
    periods = [8000 / np.abs(np.fft.rfft(copy[0] - copy.mean(), 8000)).argmax() for copy in copies]
    assert 5 / 1.06 < min(periods) < 4.9 and 5.1 < max(periods) < 5 * 1.06
    gains = [copy.std() / tone.std() for copy in copies]
    assert 0.13 < min(gains) < 0.5 and 2 < max(gains) < 7.5
