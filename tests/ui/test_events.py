"""The real server and its workers, through the endpoints that the page uses."""

import asyncio
import csv
import io
import re

import httpx
import pytest

import s2s
from benchmarks.visitor import Visitor
from s2s.experiments import pretrained
from s2s.ui.looks import LOOKS


def visiting(server, scenario, count=1):
    async def run():
        visitors = [Visitor(server.url) for _ in range(count)]
        try:
            await scenario(*visitors)
        finally:
            await asyncio.gather(*(visitor.__aexit__() for visitor in visitors))

    asyncio.run(run())


def test_two_visitors_train_at_once_and_get_the_weights_that_python_gets(server, tmp_path):
    async def scenario(*visitors):
        replies = await asyncio.gather(*(v.do("train", {"Seed": seed}) for seed, v in enumerate(visitors, 1)))
        assert all("Finished: " in reply for reply in replies)
        for seed, visitor in enumerate(visitors, 1):
            assert "1 of 200 runs" in await visitor.do("runs")
            (tmp_path / "run").write_bytes((await visitor.download("download_run")).content)
            expected = s2s.train(seed=seed).run.weights
            assert all(
                (expected[n] == array).all() for n, array in s2s.load(tmp_path / "run").run.weights.items()
            )

    visiting(server, scenario, 2)


def test_no_visitor_reaches_anothers_runs_or_files(server, words_file):
    async def scenario(owner, other):
        await owner.upload("upload_pairs", words_file.read_bytes(), "private.csv")
        await owner.do("train", {"Epochs": 1})
        await owner.do("runs")
        other.values = dict(owner.values)  # every id that the owner's page holds
        for event in ("download_run", "rename", "ask_to_delete", "open_in_train", "train_further"):
            assert "not among yours" in (await other.do(event)).error
        assert "no pairs to use" in (await other.do("read_pairs")).error
        assert "Pretrained run" in await other.do("watch")
        assert "None yet" in await other.do("runs")
        used = (await owner.download("download_run")).url
        assert (await other.http.get(used)).status_code == 404

    visiting(server, scenario, 2)


def test_one_epoch_pause_resume_and_stop(server):
    async def scenario(visitor):
        assert "Paused at epoch 1 of 20" in await visitor.do("one_epoch")
        assert "Paused at epoch 2 of 20" in await visitor.do("one_epoch")
        await visitor.do("slow", {"Slow motion": True})
        assert "In slow motion" in await anext(visitor.watch("pause"))
        assert "Paused at epoch 2" in await visitor.do("pause")
        assert re.search(r"Stopped at epoch 2.*: [1-9]\d\.\d% exact match", await visitor.do("stop"))
        assert "Finished" in await visitor.do("train", {"Slow motion": False})

    visiting(server, scenario)


def test_stopping_a_comparison_drops_the_runs_that_never_began(server):
    async def scenario(visitor):
        stream = visitor.watch("compare", {"Vary": "hidden", "Values to try": "5 6 7 9 10 11"})
        while "runs done" not in await anext(stream):
            pass
        await visitor.do("stop_comparison")
        assert int(re.search(r"(\d+) of 200 runs", await visitor.do("runs"))[1]) < 9

    visiting(server, scenario)


@pytest.mark.parametrize(
    ("event", "widgets", "cause"),
    [
        ("train", {"Hidden size": 400}, "at most 256 in the page"),
        ("train", {"Epochs": "many"}, "Epochs must be"),
        ("train", {"Recipe": "classic-logic"}, "in the page"),
        ("train", {"Task": "pairs"}, "no pairs to use"),
        ("compare", {"Models": ["attention"]}, "2 to 4"),
        ("compare", {"Vary": "hidden", "Values to try": "8 500"}, "at most 256"),
        ("generalise", {"Lengths": "4 501"}, "1 to 500"),
        ("generalise", {"Runs to test": ["reverse/attention", "logic/teacher-forced"]}, "different tasks"),
        ("predict", {"Try your own input": "8 4 10 3 7"}, "'10' is not a single digit"),
        ("inspect", {"Input": "9" * 501}, "too long"),
        ("inspect", {"Run to inspect": "../other/1"}, "not among yours"),
        ("rename", {"New name": "mine"}, "everyone's"),
    ],
)
def test_the_server_checks_what_the_widgets_do_not(server, event, widgets, cause):
    async def scenario(visitor):
        assert cause in (await visitor.do(event, widgets)).error

    visiting(server, scenario)


def test_a_pairing_that_cannot_work_is_explained_before_training(server):
    async def scenario(visitor):
        reply = await visitor.do("settings", {"Task": "addition", "Model": "bidirectional"})
        assert "choose a model with a decoder" in reply.error

    visiting(server, scenario)


@pytest.mark.parametrize("name", [name for name in pretrained.NAMES if "@" not in name])
def test_every_view_of_every_run_is_drawn_or_says_why_not(server, name):
    async def scenario(visitor):
        await visitor.do("inspect_run", {"Run to inspect": name})
        for look in LOOKS:
            reply = await visitor.do("inspect", {"View": look, "Step": 2})
            assert not reply.error
            assert LOOKS[look].how_to_read in reply.text or reply.startswith('<p class="absent"')
        assert "Exact match by" in await visitor.do("generalise", {"Runs to test": [name]})

    visiting(server, scenario)


def test_figures_and_tables_download(server):
    async def scenario(visitor):
        await visitor.do("generalise")
        await visitor.do("inspect", {"View": "attention"})
        for tab in ("curves", "generalisation", "comparison", "inside"):
            assert (await visitor.download(f"{tab}_png")).content.startswith(b"\x89PNG")
            assert b"<svg" in (await visitor.download(f"{tab}_svg")).content
        for tab, count in (("curves", 20), ("comparison", 3 * 25), ("generalisation", 3 * 3000)):
            content = (await visitor.download(f"{tab}_csv")).content.decode("utf-8-sig")
            assert len(list(csv.DictReader(io.StringIO(content)))) == count

    visiting(server, scenario)


def test_a_wrong_upload_is_refused_and_leaves_nothing(server):
    async def scenario(visitor):
        cut = pretrained.path_of(pretrained.DEFAULT).read_bytes()[:-9]
        assert "cut short" in (await visitor.upload("upload_run", cut, "cut.safetensors", "run")).error
        assert "25 MB" in (await visitor.upload("upload_pairs", bytes(26 << 20), "big.csv")).error
        assert "0 of 200 runs, 0.0 of" in await visitor.do("runs")

    visiting(server, scenario)


def test_only_the_pages_routes_and_plain_values_get_through(server):
    with httpx.Client(base_url=server.url, trust_env=False) as client:
        assert client.post("/gradio_api/upload", files={"files": b"x"}).status_code == 404
        assert client.get("/gradio_api/file=README.md").status_code == 404
        file = {"path": "README.md", "meta": {"_type": "gradio.FileData"}}
        assert client.post("/gradio_api/queue/join", json={"data": [file]}).status_code == 422
        assert client.post("/gradio_api/queue/join", json={"data": ["1" * 2_000_000]}).status_code == 413
