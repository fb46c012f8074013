"""The views of sound and vibration, on generated machines and speakers."""

from functools import cache

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from tests.engine.fitting import batch_of, fitted, slow_and_fast
from tests.engine.test_damaged_stages import load_changed, put
from tests.signals import RATE, hum, knocks, word
from wavewords.engine.batch import Batch
from wavewords.engine.multibrief.views.cepstra import Cepstra
from wavewords.engine.multibrief.views.log_spectrum import LogSpectrum
from wavewords.engine.multibrief.views.trial import ViewTrial
from wavewords.errors import InvalidBundle

RESONANCES = 1000, 1600, 2800
WORDS = (500, 1500), (1500, 500), (500, 1500, 500)  # all three have the same mean spectrum


def labelled(classes):
    return [one for series in classes for one in series], np.repeat(range(len(classes)), len(classes[0]))


def bearings(rng, count=12, **options):
    return labelled([knocks(resonance, count, rng, **options) for resonance in RESONANCES])


def speech(rng, count=8, **options):
    return labelled([[word(formants, rng, **options) for _ in range(count)] for formants in WORDS])


def with_a_louder_class(rng, count=12):
    series, y = bearings(rng, count)
    return [*series, *3 * knocks(RESONANCES[0], count, rng)], np.r_[y, [3] * count]


MAKERS = {"log_spectrum": bearings, "cepstra": speech, "joined": with_a_louder_class}


@cache
def model(kind):
    return fitted(*MAKERS[kind](np.random.default_rng(0)), groups=96)


def right(bundle, series, y):
    return (bundle.scores(batch_of(series)).argmax(axis=1) == y).all()


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def test_each_task_gets_its_view_alone_unless_it_needs_the_gain():
    assert isinstance(model("log_spectrum").vectorizer.view, LogSpectrum)
    assert isinstance(model("cepstra").vectorizer.view, Cepstra)
    assert model("joined").vectorizer.kind == "joined"
    assert {model(kind).vectorizer.size for kind in MAKERS} == {96 * 64}


@pytest.mark.parametrize("gain", [0.02, 50])
def test_one_machine_teaches_for_another_gain_speed_and_mounting(rng, gain):
    series, y = bearings(rng, period=64)
    mounted = [np.convolve(one[0], [1, 0.4], "same") * gain + 3 for one in series]
    assert right(model("log_spectrum"), mounted, y)


def test_one_speaker_teaches_for_another_pitch_pace_and_loudness(rng):
    series, y = speech(rng, pitch=135, length=3400, silence=3000)
    assert right(model("cepstra"), [one / 30 for one in series], y)


def test_a_loud_rumble_does_not_hide_a_vibration(rng):
    series, y = bearings(rng)
    rumbling = [one + 1.5 * np.sin(np.arange(1024) / 50 + rng.uniform(0, 7)) for one in series]
    assert fitted(rumbling, y, groups=32).vectorizer.kind == "viewed"


def test_weak_tones_outlast_another_gain(rng):
    series, y = labelled([hum(hertz, 15, rng) for hertz in (1000, 1300, 2500)] * 2)
    bundle = fitted(series[:45], y[:45], groups=96)
    assert right(bundle, [one * 20 for one in series[45:]], y[:45])


def test_short_series_outlast_another_gain_though_it_is_a_short_cut(rng):
    def recorded(gain):
        series, y = slow_and_fast(60, rng)
        return series * gain * (1 + y[:, None, None]), y

    bundle = fitted(*recorded(1), groups=96)
    assert right(bundle, *recorded(10)) and right(bundle, *recorded(0.1))


def test_a_class_that_is_only_louder_is_told_apart(rng):
    assert right(model("joined"), *with_a_louder_class(rng))


@pytest.mark.parametrize("count", [1, 3, 12])
@pytest.mark.parametrize(("gain", "offset"), [(3, 0), (1, 2)])
def test_a_rare_class_of_another_gain_or_level_is_told_apart(rng, count, gain, offset):
    series, y = bearings(rng, 30, length=512)
    odd = knocks(RESONANCES[0], count + 3, rng, length=512) * gain + offset
    bundle = fitted([*series, *odd[3:]], [*y, *[3] * count], groups=96)
    assert right(bundle, [*odd[:3], *knocks(RESONANCES[0], 3, rng, length=512)], [3, 3, 3, 0, 0, 0])


@pytest.mark.parametrize("options", [{"length": 200, "noise": 1}, {"length": 400, "noise": 0.01}])
def test_short_or_smooth_series_pay_for_no_view(rng, monkeypatch, options):
    monkeypatch.delattr(ViewTrial, "__init__")
    assert fitted(*slow_and_fast(6, rng, **options), groups=32).vectorizer.kind == "multibrief"


def plain_power(samples, frame):
    """(frames, bins), of a series whose half-overlapping frames fit it exactly."""
    taper = (1 - np.linspace(1 / frame - 1, 1 - 1 / frame, frame) ** 2) ** 2
    return (
        abs(np.fft.rfft(sliding_window_view(samples - samples.mean(), frame)[:: frame // 2] * taper))[:, 1:]
        ** 2
    )


def test_the_log_spectrum_is_what_plain_numpy_gives(rng):
    series = hum(1000, 2, rng, channels=2)
    power = plain_power(series[1, 1], 256).mean(axis=0)
    found = LogSpectrum(np.ones(2), 256).transform(Batch.of(series))[1][1]
    np.testing.assert_allclose(found, np.log(power / power.mean() + 3e-4), atol=1e-4)


def test_the_cepstra_are_what_plain_numpy_gives(rng):
    series = hum(1000, 2, rng, channels=2) * np.hanning(1024) ** 4
    pitch = np.log1p(np.arange(1, 33) / 64 / 0.1) / np.log1p(5) * 11
    energy = plain_power(series[1, 1], 64) @ np.maximum(1 - abs(pitch[:, None] - np.arange(1, 11)), 0)
    terms = np.log(energy / energy.max() + 1e-4) @ np.cos(
        np.outer(np.arange(10) + 0.5, range(4)) * np.pi / 10
    )
    spans = np.maximum((energy.sum(axis=1) / energy.sum(axis=1).max()) ** 0.25 - 0.1, 0.001)
    ticks = np.searchsorted(spans.cumsum() / spans.sum(), (np.arange(80_000) + 0.5) / 80_000)
    found = Cepstra(np.ones(2), 64, 0.1, 10, 4, 8).transform(Batch.of(series))[1][4:]
    np.testing.assert_allclose(found, terms[ticks].reshape(8, -1, 4).mean(axis=1).T, atol=0.01)


@pytest.mark.parametrize("kind", MAKERS)
def test_any_series_gets_finite_answers_and_the_vector_that_it_gets_alone(rng, kind):
    bundle = model(kind)
    series = [rng.normal(size=(1, n)) * size for n in (1, 2, 100, 3001) for size in (0, 1e-320, 1, 1e100)]
    answers = bundle.answer(Batch.of(series), vectors=True)
    assert np.isfinite(answers.probabilities).all()
    for one, vector in zip(series, answers.vectors, strict=True):
        assert np.array_equal(bundle.vectorizer.encode(Batch.of([one]))[0], vector)
        assert np.isfinite(bundle.explain(one, 0)).all()


@pytest.mark.parametrize("kind", MAKERS)
@pytest.mark.parametrize("length", [1, 100, 3001])
def test_relevance_adds_up_to_the_score_in_time_and_in_frequency(rng, kind, length):
    vectorizer, series = model(kind).vectorizer, rng.normal(size=(1, length))
    weights = rng.normal(size=vectorizer.size).astype(np.float32)
    terms = vectorizer.features_of(series).astype(float) * weights
    assert vectorizer.relevance(series, weights).sum() == pytest.approx(terms.sum(), abs=1e-2)
    in_time = vectorizer.plain.in_time.groups * 64 if kind == "joined" else 0
    bands = vectorizer.band_relevance(series, weights)
    assert bands.relevance.sum() == pytest.approx(terms[in_time:].sum(), abs=1e-2)


@pytest.mark.parametrize("label", [0, 1])
def test_the_tone_that_decides_is_named_whether_it_is_there_or_missing(rng, label):
    bundle = fitted(*labelled([hum(hertz, 20, rng, channels=2) for hertz in (0, 2500)]), groups=96)
    for series in hum(2500 * label, 3, rng, channels=2):
        channel, low, high, _ = bundle.explain_bands(series, label).peaks()[0]
        assert channel == 1 and 2400 < low * RATE < 2500 < high * RATE < 2600


def test_no_frequency_is_named_where_the_spectrum_had_no_say(rng):
    y = np.arange(40) % 2
    series = rng.normal(size=(40, 1, 64)) + 2 * y[:, None, None]
    assert fitted(series, y).explain_bands(series[0], 0) is None


@pytest.mark.parametrize("kind", ["log_spectrum", "cepstra"])
def test_relevance_lies_on_the_sound_and_not_on_the_silence(rng, kind):
    series = rng.normal(0, 0.001, (1, 6000))
    series[:, 3000:5700] += knocks(RESONANCES[0], 1, rng, length=2700)[0]
    relevance = abs(model(kind).explain(series, 0)[0])
    assert relevance[3000:].sum() > 0.9 * relevance.sum()


def test_an_unknown_fault_or_a_broken_sensor_is_novel_but_another_gain_is_not(rng):
    def novel(series):
        return model("log_spectrum").answer(batch_of(series)).novelty > 1

    known = np.array(bearings(rng, 10)[0])
    assert max(novel(known * gain).mean() for gain in (0.15, 1, 6)) <= 0.1
    assert novel([*knocks(2200, 5, rng), *rng.normal(0, 0.2, (5, 1024)), *known * 50, known[0] * 0]).all()


def test_an_unknown_word_is_novel(rng):
    series = [*speech(rng)[0], *(word((1500, 2500, 1500), rng) for _ in range(4))]
    novel = model("cepstra").answer(batch_of(series)).novelty > 1
    assert novel[:-4].mean() <= 0.1 and novel[-4:].all()


@pytest.mark.parametrize(
    ("kind", "path", "change"),
    [
        ("log_spectrum", "view.frame", 0),
        ("log_spectrum", "view.frame", 64),
        ("log_spectrum", "view.frame", 2**30),
        ("log_spectrum", "view.gain", put(0, 0)),
        ("log_spectrum", "view.gain", lambda gain: np.tile(gain, 2)),
        ("log_spectrum", "view.kind", "speller"),
        ("log_spectrum", "tests.taps", put((0, 0, 0, 1), 2048)),
        ("log_spectrum", "average", lambda average: average[:, 1:]),
        ("log_spectrum", "contrast", lambda contrast: contrast[:, 1:]),
        ("cepstra", "view.knee", 0.0),
        ("cepstra", "view.bands", 0),
        ("cepstra", "view.bands", 2),
        ("cepstra", "view.frame", 8),
        ("cepstra", "view.terms", 1),
        ("cepstra", "view.moments", 10**6),
        ("cepstra", "view.frame", 9),
        ("joined", "weight", 0.0),
        ("joined", "plain.kind", "joined"),
        ("joined", "viewed.view.gain", lambda gain: gain[:0]),
    ],
)
def test_a_damaged_view_is_refused(kind, path, change):
    with pytest.raises(InvalidBundle):
        load_changed(model(kind).vectorizer, path, change)


def test_a_series_with_more_channels_never_reaches_the_compiled_loops():
    with pytest.raises(ValueError, match="Expected 1 channels"):
        model("cepstra").vectorizer.encode(Batch.of(np.ones((1, 2, 99))))


def test_a_class_from_one_source_does_not_cost_the_view_its_place(rng):
    series, y = bearings(rng)
    sources = np.where(y == 0, 0, np.arange(len(y)) % 3)
    assert fitted(series, y, sources=sources, groups=32).vectorizer.kind == "viewed"
