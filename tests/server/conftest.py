import shutil
import time
from pathlib import Path

import pytest

from s2s.server.lab import Lab
from s2s.server.limits import Limits
from s2s.server.visitors import visitor_of

OLD_TOKEN = "1" * 32  # of the visitor in version-1/, a home written by version 0.1.1
OLD = visitor_of(OLD_TOKEN)


def wait_for(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def old_home(folder):
    return shutil.copytree(Path(__file__).parent / "version-1", folder / "old")


@pytest.fixture(scope="package")
def lab(tmp_path_factory):
    limits = Limits(workers=1, visitor_active_runs=2, server_active_visitors=2, visitor_stored_runs=4)
    yield (made := Lab(old_home(tmp_path_factory.mktemp("lab")), limits))
    made.close()


@pytest.fixture
def home(tmp_path):
    return old_home(tmp_path)


@pytest.fixture
def restart(home):
    """Starts a lab on `home` in place of the one before. It has no workers, so its runs never begin."""
    labs = []

    def start(**limits):
        if labs:
            labs.pop().close()
        labs.append(Lab(home, Limits(workers=1, **limits)))
        labs[0].pool.close()
        return labs[0]

    yield start
    labs[0].close()
