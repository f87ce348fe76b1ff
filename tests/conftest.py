import random

import pytest
from hypothesis import settings

from benchmarks.server import Server

settings.register_profile("quick", derandomize=True, max_examples=150, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("S2S_HOME", str(tmp_path / "home"))


@pytest.fixture(scope="session")
def words_file(tmp_path_factory):
    """Made-up words, to be spelled in capitals: learned in a second or two."""
    rng = random.Random(0)
    words = sorted({"".join(rng.choices("abcdeq", k=rng.randint(3, 6))) for _ in range(700)})
    path = tmp_path_factory.mktemp("pairs") / "words.csv"
    path.write_text("source,target\n" + "".join(f"{word},{word.upper()}\n" for word in words))
    return path


@pytest.fixture(scope="session")
def server():
    with Server(S2S_WORKERS=2) as lab:
        yield lab
        assert "Traceback" not in lab.log.read_text()
