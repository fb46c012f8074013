"""The cache of loaded versions keeps to its limits."""

import pytest

from tests.store.bundle import BUNDLE
from wavewords.service.requests import ImportRequest
from wavewords.service.service import Service
from wavewords.settings import Settings


@pytest.mark.parametrize(
    ("limit", "kept"),
    [
        ({}, "abc"),
        ({"max_cached_models": 2}, "ac"),
        ({"max_cached_bytes": len(BUNDLE) * 5 // 2}, "ac"),
        ({"max_cached_bytes": 1}, "c"),  # a model that is larger than the cache still answers
    ],
)
def test_the_least_recently_used_models_are_dropped(tmp_path, limit, kept):
    service = Service(Settings(models=str(tmp_path), **limit), serving=False)
    for name in "abc":
        service.intake.import_bundle(name, BUNDLE, ImportRequest())
    for name in "abac":
        assert service.registry.get(name, None).name == name
    assert "".join(name for name in "abc" if service.registry.loaded(name, None)) == kept
