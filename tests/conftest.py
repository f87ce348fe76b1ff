import os
import random

import pytest
from hypothesis import settings

from benchmarks.server import Server
from s2s.config.catalogue import MODELS
from s2s.data import dataset
from s2s.runs import own_code
from s2s.tasks import TASKS

os.environ["S2S_TRAINING_NICENESS"] = "1"  # or the tests beside a server would starve its runs

settings.register_profile("quick", derandomize=True, max_examples=150, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("S2S_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("MPLBACKEND", raising=False)  # an earlier test's command sets it for its whole process


@pytest.fixture
def registries_as_they_were():
    yield
    for registry in (MODELS, TASKS):
        for name in [*filter(own_code.is_own, registry)]:
            del registry[name]
    for cached in (dataset._generate, dataset._unseen):  # by name, which the next test may use again
        cached.cache_clear()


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
    # One trainer that is never replaced compiles each shape once. What a test leaves training soon pauses.
    with Server(S2S_WORKERS=1, S2S_WORKER_MEGABYTES=6000, S2S_UNWATCHED_MINUTES=1.5) as lab:
        yield lab
        assert "Traceback" not in lab.log.read_text()
