import asyncio
import time

import pytest

from s2s import Refusal
from s2s.runs.defaults import resolve
from s2s.server import uploads
from tests.server.conftest import OLD, wait_for


def send(lab, visitor, content, name="pasted text", **options):
    return lab.pairs_file(visitor, lab.store.keep_file(visitor, content), name, options)


def later(monkeypatch, seconds):
    monkeypatch.setattr(uploads, "time", type("Clock", (), {"time": lambda: time.time() + seconds}))


def test_pairs_outlive_their_run_other_uploads_and_a_restart(restart, monkeypatch):
    lab = restart()
    (old,) = lab.pairs_files(OLD)
    with pytest.raises(Refusal, match=r"Run 3 \(capitals\) uses"):
        lab.delete_pairs(OLD, old.id)
    lab.delete(OLD, "3")
    lab.keep_pairs(OLD, pasted := send(lab, OLD, b"a,b", columns=("2", "1")))
    with pytest.raises(Refusal, match="not a saved run"):
        asyncio.run(lab.upload(OLD, lab.store.keep_file(OLD, b"a,b"), "mistake.csv"))
    lab = restart()
    later(monkeypatch, 10**6)
    lab.store.tidy()
    assert lab.pairs_files(OLD) == [pasted, old]
    lab.delete_pairs(OLD, old.id)
    assert lab.pairs_files(OLD) == [pasted] and not old.path.exists()


def test_a_draft_gives_way_to_the_next_unless_a_run_uses_it(restart):
    lab = restart()
    first, second, third = (send(lab, "typist", text) for text in (b"a", b"a,", b"a,b"))
    lab.keep_pairs("typist", first)
    lab.keep_pairs("typist", second, replacing=first.id)
    lab.start("typist", [resolve({"task": "pairs"})], second)
    lab.keep_pairs("typist", third, replacing=second.id)
    lab.keep_pairs("typist", third, replacing=third.id)
    assert lab.pairs_files("typist") == [third, second] and not first.path.exists()


def test_uploads_that_are_never_kept_make_room_and_expire_but_not_at_once(restart, monkeypatch):
    lab = restart(visitor_megabytes=1)
    sent = [send(lab, "tabs", bytes([n]) * 300_000) for n in range(3)]
    with pytest.raises(Refusal, match="1 MB"):
        send(lab, "tabs", b"x" * 300_000)
    assert all(file.path.exists() for file in sent)
    later(monkeypatch, uploads.GRACE_SECONDS + 1)
    send(lab, "tabs", b"x" * 300_000)
    assert lab.store.megabytes("tabs") == 0.3
    later(monkeypatch, 2 * uploads.EXPIRY_SECONDS)
    lab.store.tidy()
    assert lab.store.megabytes("tabs") == 0 and not list(sent[0].path.parent.iterdir())


def test_a_run_comes_back_with_its_name_and_takes_the_identical_file(lab, words_file):
    file = send(lab, "sender", content := words_file.read_bytes(), columns=("2", "1"), header=False)
    (entry,) = lab.start("sender", [resolve({"task": "pairs", "hidden": 8, "epochs": 1})], file)
    wait_for(lambda: not entry.busy)
    lab.rename("sender", entry.id, "Swapped: été")
    id = lab.store.keep_file("receiver", lab.download(entry)())
    back = asyncio.run(lab.upload("receiver", id, "download (1).safetensors"))
    assert back.name == "Swapped: été"
    with pytest.raises(Refusal, match=r"other\.csv does not give the examples"):
        asyncio.run(lab.attach("receiver", back.id, send(lab, "receiver", content[:-500], "other.csv")))
    asyncio.run(lab.attach("receiver", back.id, send(lab, "receiver", content)))
    lab.train_further("receiver", back.id, 1)
    wait_for(lambda: not back.busy)
    assert (back.run.epoch, back.note) == (2, "")
