"""Settings, as the environment gives them."""

import pytest

from wavewords.errors import InvalidInput
from wavewords.settings import load_settings


def test_the_variables_of_a_kubernetes_service_named_wavewords_are_ignored(monkeypatch):
    monkeypatch.setenv("WAVEWORDS_PORT", "tcp://127.0.0.1:80")
    monkeypatch.setenv("WAVEWORDS_PORT_80_TCP", "tcp://127.0.0.1:80")
    monkeypatch.setenv("WAVEWORDS_SERVICE_PORT", "80")
    assert (load_settings().port, load_settings(port=9000).port) == (8000, 9000)
    monkeypatch.setenv("WAVEWORDS_PORT", "eighty")
    with pytest.raises(InvalidInput, match="port"):
        load_settings()
