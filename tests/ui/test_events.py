"""The real server and its workers, through the route that the page uses."""

import asyncio
import csv
import io
import re
import time
from contextlib import closing
from unittest.mock import Mock

import httpx
import pytest
from starlette.applications import Starlette

import s2s
from benchmarks.visitor import Visitor, choosing
from s2s.experiments import pretrained
from s2s.server import lab, visitors
from s2s.server.classroom.address import Listening
from s2s.server.classroom.key import TeacherKey
from s2s.server.limits import Limits
from s2s.ui import layout
from s2s.ui.looks import LOOKS
from tests.ui.visiting import stored, value_of, visiting

MUCH_ALIKE = {*pretrained.COMPARED, *pretrained.ON_A_RANGE, *pretrained.VARIANTS} - {"reverse/rnn"}


def test_two_visitors_train_at_once_and_get_the_weights_that_python_gets(server, tmp_path):
    async def scenario(*both):
        screens = await asyncio.gather(*(v.do(choosing(seed=n), "train") for n, v in enumerate(both, 1)))
        assert all("Finished: " in screen.status for screen in screens)
        for seed, visitor in enumerate(both, 1):
            assert "1 of 200 runs" in await visitor.do({"tab": "runs"})
            (tmp_path / "run").write_bytes((await visitor.download("runs.download")).content)
            expected = s2s.train(seed=seed).run.weights
            assert all(
                (expected[n] == array).all() for n, array in s2s.load(tmp_path / "run").run.weights.items()
            )

    visiting(server, scenario, 2)


def test_no_visitor_reaches_anothers_runs_or_files(server, words_file):
    async def scenario(owner, other):
        await owner.upload("pairs.upload", words_file.read_bytes(), "private.csv")
        assert "private.csv" in (await owner.do(choosing(task="pairs", epochs=1), "train")).status
        other.state, other.page = dict(owner.state), owner.page  # every id that the owner's page holds
        screen = await other.do()
        assert "weights are still random" in screen.status and "private.csv" not in screen
        for event in ("train", "pairs.download", {"pairs.header": "no"}):
            assert "Upload or paste your pairs first" in (await other.do(event)).error
        assert "not among yours" in (await other.do({"runs.ask_to_delete": "1"})).error
        for event in ("runs.rename", "runs.further"):
            assert "everyone's" in (await other.do({"runs.name": "taken"}, event)).error
        assert "Deleted 0 runs" in await other.do({"runs.delete": ["1"]})
        assert b"private" not in (await other.download("runs.download")).content
        assert "Pretrained run" in (await other.do("runs.open")).status
        assert "None yet" in await other.do({"tab": "runs"})
        assert "1. attention, private.csv" in await owner.do({"tab": "runs"})
        used = (await owner.download("runs.download")).url
        assert (await other.http.get(used)).status_code == 404

    visiting(server, scenario, 2)


def test_one_epoch_pause_resume_and_stop(server):
    async def scenario(visitor):
        assert "Paused at epoch 1 of 20" in (await visitor.do("train.one_epoch")).status
        assert "Paused at epoch 2 of 20" in (await visitor.do("train.one_epoch")).status
        await visitor.until("In slow motion", {"train.slow": True}, "train.resume", "train.resume")
        assert "Paused at epoch 2" in (await visitor.do("train.pause", "train.pause")).status
        stopped = await visitor.do("train.stop", "train.stop")
        assert re.search(r"Stopped at epoch 2.*: [1-9]\d\.\d% exact match", stopped.status)
        assert "Finished" in (await visitor.do({"train.slow": False}, "train")).status

    visiting(server, scenario)


def test_an_event_that_is_sent_again_is_done_once(server):
    async def scenario(visitor):
        message = {"page": visitor.page, "events": [[1, "train", None]]}
        for _ in range(2):
            (await visitor.http.post("/lab/page", json=message)).raise_for_status()
        assert "Finished" in (await visitor.do()).status
        assert len(stored(server, visitor.token)) == 1

    visiting(server, scenario)


COMPARING, TESTING = {"tab": "compare"}, {"tab": "generalise"}


@pytest.mark.parametrize(
    ("events", "cause"),
    [
        ([choosing(hidden=400), "train"], "from 4 to 256, not '400'; the command line goes higher"),
        ([choosing(epochs=500), "train"], "Epochs must be a whole number from 1 to 100, not '500'"),
        ([choosing(epochs="many"), "train"], "Epochs must be"),
        ([choosing(recipe="classic-logic"), "train"], "in the page"),
        ([choosing(task="pairs"), "train"], "Upload or paste your pairs"),
        ([choosing(task="addition", model="bidirectional")], "choose a model with a decoder"),
        ([{"open": "tab=compare&models=attention"}, "compare"], "2 to 4"),
        ([COMPARING, {"compare.vary": "hidden", "compare.values": "8 500"}, "compare"], "at most 256"),
        ([TESTING, {"generalise.lengths": "4 501"}], "1 to 500"),
        ([TESTING, {"generalise.runs": "logic/teacher-forced"}], "different tasks"),
        ([{"open": "tab=compare&runs=reverse/attention,logic/teacher-forced"}], "different tasks"),
        ([{"tab": "compare", "compare.typed": "8 4 10 3 7"}], "'10' is not a single digit"),
        ([{"tab": "inspect", "inspect.typed": "9" * 501}], "too long"),
        ([{"runs.ask_to_delete": "../other/1"}], "not among yours"),
        ([{"runs.name": "mine"}, "runs.rename"], "everyone's"),
        ([{"go": 7}], "did not understand"),
    ],
)
def test_the_server_checks_what_the_controls_do_not(server, events, cause):
    async def scenario(visitor):
        assert cause in (await visitor.do(*events)).error
        assert not stored(server, visitor.token)

    visiting(server, scenario)


def test_a_refused_setting_stays_on_screen_in_compare(server):
    async def scenario(visitor):
        await visitor.arrive("tab=compare&models=attention,transformer")
        hidden = value_of(await visitor.do(), "compare.hidden")
        screen = await visitor.do(choosing("compare", heads=9))
        assert "Heads must be" in screen.error and value_of(screen, "compare.hidden") == hidden
        assert '<div class="field"><div class="label"><label for="compare.heads">' in screen

    visiting(server, scenario)


def test_a_choice_of_the_setting_that_is_varied_has_no_say(server):
    async def scenario(visitor):
        screen = await visitor.do(COMPARING, choosing("compare", hidden=999), {"compare.vary": "hidden"})
        assert not screen.error and 'name="compare.hidden"' not in screen

    visiting(server, scenario)


def test_a_link_keeps_every_digit_of_a_setting(server):
    async def scenario(visitor):
        await visitor.arrive("learning_rate=0.0123456789&epochs=1")
        await visitor.do("train")
        assert stored(server, visitor.token)[0].learning_rate == 0.0123456789

    visiting(server, scenario)


@pytest.mark.parametrize("name", [name for name in pretrained.NAMES if name not in MUCH_ALIKE])
def test_every_view_that_a_run_is_offered_is_drawn(server, name):
    async def scenario(visitor):
        screen = await visitor.do({"tab": "inspect", "inspect.run": name, "inspect.step": 2})
        for key in re.findall('name="inspect.look" value="(.*?)"', screen):
            screen, look = await visitor.do({"inspect.look": key}), LOOKS[key]
            assert not screen.error
            assert look.how_to_read in screen.text
            assert ('name="inspect.typed"' in screen) == look.takes_input
        assert f"{pretrained.load(name).facts.headline.title} by" in (await visitor.do(TESTING)).text

    visiting(server, scenario)


def test_figures_and_tables_download(server):
    async def scenario(visitor):
        counts = {"generalise": 3 * (10 + 6 * 1000), "compare": 3 * 25, "train": 20, "inspect": 0}
        for tab, count in counts.items():
            if tab == "train":
                await visitor.do("runs.open", {"inspect.look": "attention"})
            if tab == "inspect":
                await visitor.do({"inspect.run": "reverse/attention"})
            assert (await visitor.download(f"{tab}.download", "png")).content.startswith(b"\x89PNG")
            assert b"<svg" in (await visitor.download(f"{tab}.download", "svg")).content
            if count:
                content = (await visitor.download(f"{tab}.download", "csv")).content.decode("utf-8-sig")
                assert len(list(csv.DictReader(io.StringIO(content)))) == count

    visiting(server, scenario)


def test_a_wrong_upload_is_refused_and_leaves_nothing(server):
    async def scenario(visitor):
        cut = pretrained.path_of(pretrained.DEFAULT).read_bytes()[:-9]
        assert "cut short" in (await visitor.upload("runs.upload", cut, "cut.safetensors", "run")).error
        assert "25 MB" in (await visitor.upload("pairs.upload", bytes(26 << 20), "big.csv")).error
        assert "0 of 200 runs, 0.0 of" in await visitor.do({"tab": "runs"})

    visiting(server, scenario)


def test_only_the_pages_routes_and_messages_get_through(server):
    with httpx.Client(base_url=server.url, headers={"X-Visitor": "0" * 32}, trust_env=False) as client:
        assert client.post("/gradio_api/upload", files={"files": b"x"}).status_code == 404
        assert client.get("/gradio_api/file=README.md").status_code == 404
        assert client.post("/gradio_api/queue/join", json={"data": []}).status_code == 404
        assert client.post("/lab/page", json={"data": []}).status_code == 422
        assert client.post("/lab/page", json={"page": "1"}, headers={"X-Visitor": ".."}).status_code == 422
        assert client.post("/lab/page", json={"page": "1" * 2_000_000}).status_code == 413


def test_a_page_hears_that_its_code_worked_however_long_that_takes(tmp_path, monkeypatch):
    monkeypatch.setattr(lab, "Pool", lambda *_: Mock(trouble=""))  # a code needs no worker

    async def scenario(served):
        visitor, routes = (
            Visitor("http://127.0.0.1"),
            layout.build(served, TeacherKey(""), Listening()).routes,
        )
        visitor.http._transport = httpx.ASGITransport(Starlette(routes=routes))
        code = served.visitors.code_of("0" * 32)
        screen = await visitor.do({"tab": "runs", "runs.code": code}, "runs.redeem")
        assert "Welcome back" in screen and "restart" in visitor.effects

    write = visitors.write_atomically
    monkeypatch.setattr(
        s2s.server.visitors, "write_atomically", lambda *what: (time.sleep(0.5), write(*what))
    )
    with closing(lab.Lab(tmp_path, Limits())) as served:
        asyncio.run(scenario(served))
