import pytest

from exactcmdp.formats.prism import reader, storm_process


@pytest.fixture
def in_process(monkeypatch):
    """Saves the start of Storm's process, which is most of a small model's time."""
    pytest.importorskip("stormpy")
    monkeypatch.setattr(reader, "_ask_storm", storm_process.answer)
