"""A class on the real server: who may do and see what."""

import asyncio
import csv
import io
import json
import random
import re
import sqlite3
from contextlib import AsyncExitStack, closing
from dataclasses import replace

import gradio as gr

import s2s
from benchmarks.teacher import InClass, Teacher, key_of
from benchmarks.visitor import choosing
from s2s.data.metrics import percent
from s2s.runs import runfile
from s2s.server.classroom.address import Listening
from s2s.ui.classroom import teacher as teachers_page
from s2s.ui.page import Page
from tests.ui.test_odd_messages import odd_value

QUICK = {"epochs": 1}  # of the default shape, which the workers have compiled
EASY = {"challenge.test_lengths": "5", "challenge.parameters": "", "challenge.rank_by": "exact_match"}


def teaching(server, scenario, *names):
    async def run():
        async with AsyncExitStack() as stack:
            teacher = await stack.enter_async_context(Teacher(server.url, key_of(server)))
            code, students = await teacher.start_class(), []
            stack.push_async_callback(delete, teacher)
            for name in names:
                students.append(await stack.enter_async_context(InClass(server.url)))
                await students[-1].join(code, name)
            await scenario(teacher, *students)

    async def delete(teacher):
        started = re.search('join.delete" data-with="(.*?)"', await teacher.do("join.ask_to_delete"))[1]
        await teacher.do({"join.delete": float(started)})
        assert not (server.home / "class.sqlite3").exists()

    asyncio.run(run())


def on_disk(server, query=None):
    with closing(sqlite3.connect(server.home / "class.sqlite3")) as connection:
        return connection.execute(query).fetchall() if query else list(connection.iterdump())


def teachers_actions():
    with gr.Blocks(analytics_enabled=False):
        return sorted(teachers_page.fill(Page(None, ""), Listening())._actions)


async def open_everything(teacher):
    await teacher.do(
        {"poll.ask": re.search('poll.ask" data-with="&#34;(.*?)&', await teacher.do({"tab": "predict"}))[1]}
    )
    await teacher.do("settings.send", "experiment.share", "challenge.open")
    await teacher.do("hand-in.open")


async def marks_of(teacher, kind):
    table = (await teacher.download("hand-in.marks")).content.decode("utf-8-sig")
    return {row["name"]: row for row in csv.DictReader(io.StringIO(table)) if row["kind"] == kind}


def test_a_student_is_refused_each_of_the_teachers_actions(server):
    async def scenario(teacher, student):
        await open_everything(teacher)
        before, actions, key = on_disk(server), teachers_actions(), key_of(server)
        assert {"join.delete", "students.remove", "poll.reveal", "hand-in.marks"} < {*actions}
        values = (None, True, 1, "1", on_disk(server, "SELECT started FROM class")[0][0])
        for action in actions:
            message = {"page": teacher.page, "events": [[10**6 + n, action, v] for n, v in enumerate(values)]}
            for tried in ({}, {"X-Teacher-Key": key[:-1]}, {"X-Teacher-Key": student.token}):
                reply = await student.http.post("/lab/teacher/page", json=message, headers=tried)
                assert reply.status_code == 403 and [*reply.json()] == ["detail"]
            await student.do(*({action: value} for value in values))  # on the student's own route
            assert "download" not in student.effects
        assert on_disk(server) == before
        for tab in ("join", *teachers_page.TABS):
            await student.do({"tab": tab})
        assert not [id for id in student.views if id.partition(".")[0] in ("join", *teachers_page.TABS)]

        await teacher.do("hand-in.marks")
        address = "/" + teacher.effects["download"][0]
        assert (await student.http.get(address)).status_code == 403
        assert (await student.http.get(address.replace("/teacher", ""))).status_code == 404
        assert b"Ana" in (await teacher.http.get(address)).content
        pages = [(await student.http.get(path)).text for path in ("/", "/teacher", "/config")]
        await teacher.do({"tab": "join", "join.found_at": f"https://lab.example/#key={key}"})
        assert "lab.example" in teacher.views["join.invitation"]
        assert key not in str([pages, teacher.views, student.views])

    teaching(server, scenario, "Ana")


def test_students_see_nothing_of_each_other_and_votes_stay_hidden_until_revealed(server):
    async def scenario(teacher, ana, bo):
        await open_everything(teacher)
        await ana.do(choosing(**QUICK), "train", {"class.panel": 1})
        for option in (0, 2):
            await ana.press("class.vote", option)

        def counts(screen):
            return re.findall(r"</span><b>(.)</b>", screen)

        assert counts(screen := await teacher.do()) == ["?"] * 3 and "1 of 2 have" in screen.text
        assert counts(await teacher.do("poll.reveal")) == ["0", "0", "1"]
        assert "not one of the options" in (await bo.do({"class.vote": [1, 3]})).error

        await ana.do({"class.panel": 5, "class.answer": "<i>zqxj</i>"})
        assert "Handed in" in await ana.press("class.hand_in")
        assert "zqxj" not in (screen := await teacher.do({"tab": "hand-in"})) and "1 of 2 have" in screen.text
        assert "&lt;i&gt;zqxj" in await teacher.do({"hand-in.reading": True})
        for activity in range(1, 6):
            await bo.do({"class.panel": activity})
            assert "Ana" not in bo.strip and "zqxj" not in bo.strip
        assert "not among yours" in (await bo.do({"class.answer": "Mine", "class.hand_in": [5, "1"]})).error

        await bo.do({"class.hand": True})
        roster = await teacher.do({"tab": "students"})
        assert "<img" not in roster and re.search("Ana.* ✓ finished .* Bo ! stuck asks for help", roster.text)
        assert "Finished" in (await teacher.do({"students.chosen": 1, "students.showing": True})).status
        await teacher.do({"students.remove": 2})
        assert (
            "not in the class" in (await bo.do({"class.vote": [1, 0]})).error and "Question" not in bo.strip
        )
        await teacher.do(
            {"students.restore": 2, "students.chosen": 2, "students.name": "Bob"}, "students.rename"
        )
        await bo.do()
        assert "Bob in My class" in bo.strip.text

    teaching(server, scenario, "Ana <img src=x>", "Bo")


def test_a_challenge_is_scored_by_the_server_and_believes_no_file(server, tmp_path):
    async def scenario(teacher, ana, bo):
        await teacher.do(EASY, {"challenge.steps": "2000", "challenge.attempts": "2"}, "challenge.open")
        await teacher.do("hand-in.open")
        await ana.do(choosing(epochs=3), "train", {"class.panel": 1})
        (path := tmp_path / "run").write_bytes((await ana.download("runs.download")).content)
        assert "It scored" in await ana.press("class.submit")
        assert "already" in (await ana.press("class.submit")).error

        model, row = s2s.load(path), (await marks_of(teacher, "challenge"))["Ana"]
        secret = json.loads(on_disk(server, "SELECT secret FROM activities")[0][0])
        shares = [
            sum(answer == each[::-1] for each, answer in zip(s, model.predict([*s]), strict=True)) / len(s)
            for s in secret
        ]
        assert [float(row["live_exact_match"]), float(row["exact_match"])] == shares and 0 < shares[0] < 1
        board = await teacher.do({"tab": "challenge"})
        await bo.do({"class.panel": 1})
        for shown in (board, bo.strip):
            assert row["nickname"] in shown and "Ana" not in shown and percent(shares[0]) in shown

        # Two tabs at once cannot win a third attempt.
        for seed in (1, 2):
            await ana.do(choosing(epochs=1, seed=seed), "train")
        async with InClass(server.url, ana.token) as other_tab:
            replies = await asyncio.gather(
                ana.do({"class.submit": [1, "2"]}), other_tab.do({"class.submit": [1, "3"]})
            )
        assert sorted(reply.error for reply in replies) == ["", "You have used all your attempts."]

        boastful = replace(model.run, score=replace(model.score, exact_match=1.0))
        await bo.upload("runs.upload", runfile.to_bytes(boastful), "mine.safetensors", "run")
        assert "trained on this server" in (await bo.press("class.submit")).error
        await bo.do({"class.panel": 2, "class.answer": "Perfect."})
        await bo.press("class.hand_in")
        handed_in = (await marks_of(teacher, "hand-in"))["Bo"]
        assert (float(handed_in["exact_match"]), handed_in["trained_here"]) == (model.score.exact_match, "0")
        await bo.do({"runs.epochs": "1"}, "runs.further")
        assert "trained on this server" in (await bo.do({"class.submit": [1, "1"]})).error

        assert percent(shares[1]) in await teacher.do("challenge.close")
        assert "closed" in (await bo.do({"class.submit": [1, "1"]})).error

    teaching(server, scenario, "Ana", "Bo")


def test_no_odd_message_on_either_side_gives_a_traceback(server):
    async def scenario(teacher, student):
        rng, logged = random.Random(0), len(server.log.read_text())
        await open_everything(teacher)
        own = ["panel", "vote", "take", "submit", "begin", "answer", "hand_in", "hand", "join", "hand_in_run"]
        harmless = [
            name
            for name in teachers_actions()
            if not name.endswith((".run", ".put_away", ".remove", ".download"))
        ]
        sides = (
            (student, [f"class.{name}" for name in own], ["runs"]),
            (teacher, harmless, ["join", *teachers_page.TABS]),
        )
        for visitor, events, tabs in sides:
            for page in range(100):
                state = {key: odd_value(rng, [1, 4, 5]) for key in rng.sample(events, 8)} | {
                    "tab": rng.choice(tabs)
                }
                sent = [[n + 1, rng.choice(events), odd_value(rng, [[1, 0], [4, "1"], 2])] for n in range(6)]
                message = json.dumps({"page": str(page), "state": state, "events": sent})
                reply = await visitor.http.post(f"{visitor.base}/page", content=message)
                assert reply.status_code == 200 and "<script>odd" not in str(reply.json()["views"])
        assert "Traceback" not in (log := server.log.read_text()[logged:]), log

    teaching(server, scenario, "Ana")


def test_only_a_page_in_a_class_keeps_asking(server):
    async def listens(visitor):
        await visitor.do({"tab": "runs"})
        return (await visitor.http.post("/lab/page", json={"page": visitor.page})).json()["listen"]

    async def scenario(teacher, student):
        async with InClass(server.url) as passer_by:
            assert await listens(student) and not await listens(passer_by)
            assert "Join the class" in passer_by.strip and teacher.code[:3] not in passer_by.strip.text

    async def alone():
        async with InClass(server.url) as visitor:
            assert not await listens(visitor) and not visitor.strip

    teaching(server, scenario, "Ana")
    asyncio.run(alone())
