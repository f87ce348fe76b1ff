import pytest

from s2s.server.classroom.room import Room


@pytest.fixture
def room(tmp_path):
    (made := Room(tmp_path)).start("NLP")
    yield made
    made.database.close()


@pytest.fixture
def enrol(room):
    return lambda *names: [room.join(f"visitor {name}", room.the_class.code, name) for name in names]
