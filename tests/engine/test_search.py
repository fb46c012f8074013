"""The options of the published methods, and the search that settles them."""

import subprocess
import sys
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.engine.published import FIXED, fitted, reloaded, scores, waves
from tests.signals import up_and_zig
from wavewords.engine.batch import Batch
from wavewords.engine.classifiers import trials
from wavewords.engine.classifiers.registry import CLASSIFIERS
from wavewords.engine.context import FitContext
from wavewords.engine.folds import Folds, HeldOut
from wavewords.engine.methods import choose_method
from wavewords.engine.search import run
from wavewords.errors import InvalidInput, LimitExceeded
from wavewords.limits import Limits

SERIES, Y = waves()
every_method = pytest.mark.parametrize("method", ["brief", "sift", "wavelet"])


def tried(fit, *names):
    return {tuple(trial["options"][name] for name in names) for trial in fit.search}


def shaped(count, length, channels=1):
    """A batch that takes no memory."""
    return Batch(np.zeros((channels, length)), np.zeros(count, np.int64), np.full(count, length))


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        ("brief", {"words": 10**8}, "words.*4096"),
        ("brief", {"pairs": [16, 0]}, "pairs.1.*1"),
        ("brief", {"width": []}, "width.*at least 1"),
        ("brief", {"width": list(range(2, 40))}, "width.*at most 16"),
        ("brief", {"step": True}, "step.*integer"),
        ("brief", {"cost": float("nan")}, "cost"),
        ("brief", {"blocks": 4}, "blocks: unknown field"),
        ("sift", {"blocks": 5}, "blocks.*multiple of 2"),
        ("sift", {"gamma": 1}, "gamma is an option of the classifier svm, but .* linear_svm"),
        ("wavelet", {"bins": 4}, "bins is an option of the encoder bossanova, but .* bow"),
        ("wavelet", {"wavelet": "morl"}, "discrete wavelet.*'morl'"),
        ("wavelet", {"encoder": "vlad"}, "chi-squared.*negative values of vlad"),
        ("wavelet", {"wavelet": "haar", "width": 8, "level": 3}, "leaves only the mean"),
        ("brief", {"encoder": "vlad", "words": 400}, "two training keypoints a word.*at most 320"),
        ("words", {}, "one of multibrief, brief, sift, wavelet"),
    ],
)
def test_a_bad_option_is_refused_with_its_name_and_the_reason(method, options, message):
    with pytest.raises(InvalidInput, match=message):
        choose_method(method, options).check_limits(shaped(10, 64), 2, Limits())


@pytest.mark.parametrize(
    ("options", "batch", "message"),
    [
        ({"encoder": "vlad", "words": [16, 4096], "pairs": 4096}, shaped(10, 64), "values in a vector"),
        ({"pairs": 4096}, shaped(10, 64, channels=99), "values in a descriptor"),
        ({}, shaped(30_000, 64), "at most 8,000.*ridge"),
        ({"classifier": "nearest"}, shaped(150_000, 64), "MAX_MODEL_BYTES"),
        ({"classifier": "forest", "trees": 2000}, shaped(9_000, 64), "MAX_MODEL_BYTES"),
        ({"classifier": "ridge", "words": 4096}, shaped(150_000, 64), "training vectors"),
        (
            dict.fromkeys(["width", "pairs", "words", "step"], tuple(range(2, 18))),
            shaped(10, 64),
            "candidates",
        ),
    ],
)
def test_what_would_not_fit_is_refused_before_training(options, batch, message):
    with pytest.raises(LimitExceeded, match=message):
        choose_method("brief", options).check_limits(batch, 2, Limits())


@pytest.mark.parametrize("classifier", ["svm", "linear_svm", "forest", "nearest"])
def test_only_ridge_takes_a_huge_set_of_the_default_methods_vectors(classifier):
    with pytest.raises(LimitExceeded):
        choose_method("multibrief", {"classifier": classifier}).check_limits(shaped(60_000, 64), 2, Limits())


@every_method
def test_the_default_search_takes_the_most_channels(method):
    choose_method(method, {}).check_limits(shaped(100, 500, Limits().max_channels), 10, Limits())


def test_the_search_passes_over_its_own_ideas_that_do_not_fit():
    fit = fitted("wavelet", {"wavelet": "haar", "level": 4}, SERIES, Y)
    assert tried(fit, "width") == {(32,), (64,)}


@every_method
def test_the_search_shows_what_it_tried_and_the_winners_options_give_the_same_model(method):
    progress = []
    fit = fitted(method, {}, SERIES, Y, progress=progress.append, threads=2)
    (won,) = [trial for trial in fit.search if trial["won"]]
    assert won["accuracy"] == max(trial["accuracy"] for trial in fit.search) == 1
    assert won["options"].items() <= fit.options.items()
    assert len(tried(fit, "words")) > 1 and len(tried(fit, "step")) == 2
    assert progress == sorted(progress) and progress[-1] == pytest.approx(1) and len(progress) > 5
    assert_array_equal(scores(fitted(method, fit.options, SERIES, Y), SERIES), scores(fit, SERIES))


def test_lists_are_crossed_and_share_their_stages(monkeypatch):
    calls = []
    for name in ("sample_descriptors", "learn_codebook"):
        real = getattr(run, name)
        monkeypatch.setattr(
            run, name, lambda *given, name=name, real=real: calls.append(name) or real(*given)
        )
    lists = {"width": [8, 16], "words": [4, 6], "bins": [1, 2], "cost": [1, 9]}
    fit = fitted("brief", FIXED["brief"] | lists | {"gamma": 1}, SERIES, Y)
    assert tried(fit, *lists) == set(product(*lists.values()))
    assert (calls.count("sample_descriptors"), calls.count("learn_codebook")) == (2, 4)


def test_the_full_grid_is_the_papers():
    fit = fitted("brief", {"grid": "full", "words": 16, "cost": 1, "gamma": 1}, SERIES, Y)
    assert tried(fit, "width", "pairs") == set(product([16, 32, 64, 128, 256, 512, 1024], repeat=2))


def test_a_forest_judges_its_own_options_and_leaves_the_vectors_to_an_svm():
    options = FIXED["wavelet"] | {"classifier": "forest", "trees": 5}
    assert tried(fitted("wavelet", options | {"words": [4, 8]}, SERIES, Y), "classifier") == {("svm",)}
    assert tried(fitted("wavelet", options | {"trees": [3, 5]}, SERIES, Y), "classifier") == {("forest",)}


def test_the_best_of_many_guesses_is_not_reported_as_skill():
    rng, y = np.random.default_rng(0), np.arange(100) % 2
    folds, flattered, fair = Folds.of(Batch.of(np.zeros((100, 1, 1))), y), [], []
    for _ in range(20):
        guesses = [trials.Trial.of({}, HeldOut(np.arange(100), rng.random((100, 2))), y) for _ in range(30)]
        flattered.append(trials.winner(guesses).accuracy)
        fair.append((trials.fair_scores(guesses, folds).scores.argmax(axis=1) == y).mean())
    assert np.mean(flattered) > 0.58 and np.mean(fair) == pytest.approx(0.5, abs=0.04)


@every_method
@pytest.mark.parametrize(
    ("series", "y"),
    [
        (SERIES[:2], [0, 1]),
        (SERIES[:4], [0, 1, 2, 0]),
        (np.arange(6.0).reshape(6, 1, 1), [0, 0, 0, 1, 1, 1]),
        (np.full((4, 2, 9), 0.1), [0, 1, 0, 1]),
    ],
    ids=["nothing to validate", "classes of one", "one sample", "all alike"],
)
def test_tiny_classes_and_short_or_flat_series_train(method, series, y):
    fit = fitted(method, {}, series, y)
    reloaded(fit.features.vectorizer), reloaded(fit.classifier)
    assert np.isfinite(scores(fit, series)).all()
    assert set(fit.held_out.rows) == {row for row, label in enumerate(y) if y.count(label) > 1}


def test_vlad_is_validated_with_codebooks_that_did_not_see_the_fold():
    data, y = up_and_zig(), np.arange(8) // 4
    fit = fitted("wavelet", {"encoder": "vlad", "classifier": "svm"}, np.array(data["series"])[:, None], y)
    misled = max(trial["accuracy"] for trial in fit.search)  # by the shared codebook
    assert misled < 0.8 < (fit.held_out.scores.argmax(axis=1) == y).mean()


@every_method
@pytest.mark.parametrize("encoder", ["bow", "vlad"])
def test_a_tiny_set_gets_few_enough_words_for_its_series_to_share(method, encoder):
    series, y = waves(68, classes=2, lengths=(16, 16))
    fit = fitted(method, {"encoder": encoder, "classifier": "svm"}, series[:8], y[:8])
    assert fit.options["words"] <= 16 and fit.features.vectors.any(axis=1).all()
    assert (scores(fit, series[8:]).argmax(axis=1) == y[8:]).mean() >= 0.75


def test_mostly_single_examples_raise_no_warning():
    series, _ = waves(30)
    fit = fitted("brief", FIXED["brief"], series, np.arange(30) % 24)
    assert fit.classifier.classes == 24


@pytest.mark.parametrize("classifier", [name for name in CLASSIFIERS if name != "forest"])
def test_a_large_set_is_searched_on_a_sample_and_fitted_whole(classifier, monkeypatch):
    monkeypatch.setattr(trials, "SAMPLE", 15)
    series, y = waves(60)
    y[:2] = 3
    rows, sample = trials.bounded(Folds.of(Batch.of(series), y))
    assert len(rows) == 15 and np.bincount(sample.y).min() == 2
    fit = fitted("wavelet", FIXED["wavelet"] | {"classifier": classifier, "words": [8, 12]}, series, y)
    assert len(fit.features) == len(fit.held_out.rows) == 60
    assert (scores(fit, series).argmax(axis=1) == y).mean() > 0.9


@every_method
def test_the_first_three_stages_fit_alone_with_or_without_labels(method):
    chosen, batch = choose_method(method, {"words": [8, 12]}), Batch.of(SERIES)
    alone = chosen.fit_vectorizer(batch, Folds.of(batch, Y), FitContext())
    assert_array_equal(alone.encode(batch), fitted(method, {"words": [8, 12]}, SERIES, Y).features.vectors)
    assert chosen.fit_vectorizer(batch.take(slice(1)), None, FitContext()).encode(batch).any(axis=1).all()


def test_loading_the_methods_imports_no_training_library():
    code = "import sys, wavewords.engine.methods; print(*{'sklearn', 'pywt', 'joblib'} & set(sys.modules))"
    assert not subprocess.check_output([sys.executable, "-c", code], text=True).strip()


@pytest.mark.parametrize(
    ("method", "options", "step"),
    [("sift", {}, 8), ("sift", {"normalize": True}, 1), ("sift", {"grid": "full"}, 1), ("brief", {}, 1)],
)
def test_sift_thins_the_keypoints_of_a_long_series_unless_it_is_to_be_as_published(method, options, step):
    assert choose_method(method, options).plan(shaped(10, 1024))[0]["step"][0] == step
