"""Joining, and what the class keeps."""

import csv
import io
import shutil
import socket
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

import s2s
from s2s import Refusal
from s2s.server.classroom import contest, experiment, marks
from s2s.server.classroom.address import Listening
from s2s.server.classroom.key import teacher_key
from s2s.server.classroom.room import FILE, Room, read_name

VERSION_1 = Path(__file__).parent / "version-1"


def rows_of(table):
    return list(csv.DictReader(io.StringIO(table.decode("utf-8-sig"))))


def test_someone_who_works_alone_gets_no_file_and_a_deleted_class_leaves_none(tmp_path):
    room = Room(tmp_path)
    for attempt in (lambda: room.join("a", "AAAAAA", "Ana"), lambda: room.move("poll", "past")):
        with pytest.raises(Refusal, match="no class"):
            attempt()
    assert not list(tmp_path.iterdir())
    room.start("NLP")
    room.join("a", room.the_class.code, "Ana")
    room.delete()
    assert not list(tmp_path.iterdir()) and not room.student_of("a")
    room.start("Next term")
    assert room.students() == []


def test_the_code_forgives_typing_and_resists_guessing(room):
    code = room.the_class.code
    assert room.join("a", f" {code[:3]}-{code[3:]} ".lower().replace("0", "o"), "Ana").name == "Ana"
    for _ in range(10):
        with pytest.raises(Refusal, match="not the class's code"):
            room.join("b", "AAAAAA", "Bo")
    with pytest.raises(Refusal, match="wait a minute"):
        room.join("b", code, "Bo")


def test_closing_joining_keeps_those_in_and_reopening_changes_the_code(room, enrol):
    (ana,), old = enrol("Ana"), room.the_class.code
    room.let_join(False)
    with pytest.raises(Refusal, match="closed"):
        enrol("Bo")
    assert room.member(ana.visitor) == ana
    room.let_join(True)
    with pytest.raises(Refusal, match="not the class's code"):
        room.join("b", old, "Bo")


def test_nobody_can_take_another_students_name(room, enrol):
    _, bo = enrol("Zoé", "Bo")
    for alike in ("ZOÉ", " zoe\u0301 ", "Ｚoé", "Zo\u200bé"):
        with pytest.raises(Refusal, match="that name already"):
            enrol(alike)
    with pytest.raises(Refusal, match="that name already"):
        room.rename(bo, "zoé")
    room.rename(bo, "BO")


@given(st.text(st.characters(), max_size=70))
def test_a_name_is_one_printable_line_or_refused(typed):
    try:
        name = read_name(typed)
    except Refusal:
        return
    assert name.encode() and name.splitlines() == [name] and "\0" not in name and read_name(name) == name


def test_a_removed_student_counts_for_nothing_until_restored(room, enrol):
    ana, bo = enrol("Ana", "Bo")
    room.open("poll", "Step", {"options": ["no", "yes"], "answer": 1})
    for student in (ana, bo):
        room.respond(room.current("poll"), student, {"option": 1})
    whole = marks.table(room)
    room.remove(bo)
    assert [row["name"] for row in rows_of(marks.table(room))] == ["Ana"]
    with pytest.raises(Refusal, match="not in the class"):
        enrol("Bo")
    room.remove(bo, False)
    assert marks.table(room) == whole


def test_an_answer_to_one_question_never_lands_on_the_next(room):
    room.open("poll", "First", {})
    first = room.current("poll")
    room.open("poll", "Second", {})
    with pytest.raises(Refusal, match="closed"):
        room.taking_responses("poll", first.id)


def test_names_and_answers_stay_text_in_the_marks_and_the_zip(room, enrol):
    names = ('=HYPERLINK("x")', "../../up", "C:\\con", "김민준", "@a,b")
    room.open("hand-in", "Why?", {})
    for student in enrol(*names):
        room.respond(room.current("hand-in"), student, {"answer": "+1\n-2", "score": None}, b"run")
    rows, archive = rows_of(marks.table(room)), zipfile.ZipFile(io.BytesIO(marks.runs(room)))
    assert {row["name"] for row in rows} == {"'" + names[0], *names[1:4], "'@a,b"}
    assert {row["answer"] for row in rows} == {"'+1\n-2"}
    stems = ("001-HYPERLINK-x", "002-up", "003-C-con", "004-김민준", "005-a-b")
    assert {row["file"] for row in rows} == {f"hand-in-1/{stem}.safetensors" for stem in stems}
    assert all(archive.read(row["file"]) == b"run" for row in rows)


def test_a_full_disk_refuses_a_new_hand_in_and_keeps_the_old_one(room, enrol):
    room.open("hand-in", "Why?", {})
    activity, (ana,) = room.current("hand-in"), enrol("Ana")
    room.respond(activity, ana, {"answer": "first"}, b"run")
    room.database.rows("PRAGMA max_page_count = 1")
    with pytest.raises(Refusal, match="full"):
        room.respond(activity, ana, {"answer": "second"}, bytes(10**6), replacing=True)
    assert [each.body["answer"] for each in room.responses(activity)] == ["first"]


def test_a_class_of_format_version_1_opens_whole(tmp_path):
    shutil.copy(VERSION_1 / FILE, tmp_path)
    room = Room(tmp_path)
    recorded = rows_of((VERSION_1 / "marks.csv").read_bytes())
    assert [{name: row[name] for name in recorded[0]} for row in rows_of(marks.table(room))] == recorded
    assert {each.kind for each in room.activities()} == {
        "poll",
        "settings",
        "experiment",
        "challenge",
        "hand-in",
    }
    shared = room.current("experiment")
    assert experiment.chart(shared, room.responses(shared)).series[1].y
    assert (
        contest.board(room, room.current("challenge"), False)
        and len(room.secret(room.current("challenge"))) == 2
    )

    zipfile.ZipFile(io.BytesIO(marks.everything(room))).extractall(elsewhere := tmp_path / "exported")
    assert marks.table(Room(elsewhere)) == marks.table(room) == (elsewhere / "marks.csv").read_bytes()
    handed_in = next(row for row in recorded if row["file"])
    assert s2s.load(elsewhere / handed_in["file"]).parameters == int(handed_in["parameters"])


def test_a_newer_or_damaged_file_is_refused_and_left_as_it_is(tmp_path):
    path = Path(shutil.copy(VERSION_1 / FILE, tmp_path))
    cut_short = path.read_bytes()[:9000]
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA user_version = 99")
    for content, why in ((path.read_bytes(), "upgrade"), (cut_short, "exported copy")):
        path.write_bytes(content)
        with pytest.raises(Refusal, match=why):
            Room(tmp_path)
        assert path.read_bytes() == content


def test_the_key_lasts_and_on_a_space_comes_only_from_a_secret(tmp_path, monkeypatch):
    made = teacher_key(tmp_path)
    assert teacher_key(tmp_path) == made != teacher_key(tmp_path / "other")
    assert made.opens(made.text) and not made.opens(made.text[:-1]) and not made.opens("é")
    monkeypatch.setenv("SPACE_ID", "someone/lab")
    assert not (none := teacher_key(tmp_path)).opens("") and not none.opens(made.text) and not none.link("u")
    monkeypatch.setenv("S2S_TEACHER_KEY", "chalk")
    with pytest.raises(Refusal, match="at least 20"):
        teacher_key(tmp_path)
    monkeypatch.setenv("S2S_TEACHER_KEY", secret := "chalk and talk, all day")
    assert (
        teacher_key(tmp_path).opens(secret)
        and teacher_key(tmp_path).link("http://lab/") == "http://lab/teacher"
    )


def test_the_address_to_join_at_is_one_that_others_can_reach(monkeypatch):
    cards = {
        "lo": "127.0.0.1",
        "docker0": "172.17.0.1",
        "eth0": "10.0.0.9",
        "en1": "169.254.3.3",
        "wlan0": "192.168.1.5",
    }
    found = {name: [SimpleNamespace(family=socket.AF_INET, address=each)] for name, each in cards.items()}
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: found)
    monkeypatch.setattr(psutil, "net_if_stats", lambda: {n: SimpleNamespace(isup=n != "eth0") for n in cards})
    own = "http://localhost:7860/"
    assert Listening("127.0.0.1", 7860).addresses(own) == Listening("::1", 7860).addresses("http://[") == []
    assert Listening("0.0.0.0", 80).addresses(own) == ["http://192.168.1.5:80", "http://172.17.0.1:80"]
    assert Listening("10.0.0.9", 80).addresses(own) == ["http://10.0.0.9:80"]
    assert Listening("127.0.0.1", 80, "https://shared.example/").addresses(own) == ["https://shared.example"]
    assert Listening("127.0.0.1", 80).addresses("https://me:pw@uni.example/lab/#key=k") == [
        "https://uni.example/lab"
    ]
    monkeypatch.setenv("SPACE_HOST", "someone-lab.example")
    assert Listening("0.0.0.0", 80).addresses(own)[0] == "https://someone-lab.example"
