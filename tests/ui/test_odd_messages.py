"""A page's state and its events come from the browser, so they can be anything."""

import json
import random
import re

from benchmarks.visitor import choosing
from s2s.server.visitors import visitor_of
from s2s.ui.links import TABS
from s2s.ui.looks import LOOKS
from tests.ui.visiting import visiting

SECRET = "zqxjsecret"
ODD = [
    *(None, True, False, 0, -1, 2, 1.5, 10**30, float("nan"), float("inf")),
    *("", " ", "1", "2", "-3", "1-3", "²", "٣", "9" * 5000, "\0", "<script>odd</script>", "../1"),
    *("png", "csv"),
    *("pairs", "logic", "hidden", "length", "transformer", "reverse/attention", "logic/teacher-forced"),
    *LOOKS,
]
KEYS = ("run", "tab", "look", "source", "step", "id", "name", "error", "task", "model", "length", "columns")
# Besides the events that the page's views name. Those that train are left out only to save time.
OTHER_EVENTS = {"open", "reopen", "go", "link", "table", "tab", "runs.delete", "runs.attach", "pairs.read"}
COSTLY = {"train", "train.one_epoch", "compare", "lesson.run", "generalise.far"}


def odd_value(rng, known, depth=2):
    kind = rng.random() if depth else 1
    if kind < 0.15:
        return [odd_value(rng, known, depth - 1) for _ in range(rng.randrange(4))]
    if kind < 0.3:
        return {key: odd_value(rng, known, depth - 1) for key in rng.sample(KEYS, rng.randrange(4))}
    return rng.choice(known if rng.random() < 0.2 else ODD)


def test_no_message_gives_a_traceback_or_another_visitors_data(server):
    async def scenario(owner, other):
        await owner.do(choosing(task="pairs", hidden=8, epochs=1))
        pairs = "".join(f"{SECRET}{n}\t{n}\n" for n in range(60))
        await owner.upload("pairs.upload", pairs.encode(), "theirs.tsv")
        screens = [await owner.do(), await owner.do("train")]
        screens += [await owner.do({"tab": tab}) for tab in TABS]
        events = {*re.findall(r'(?:name|data-do)="(.*?)"', "".join(screens)), *OTHER_EVENTS} - COSTLY
        keys = sorted({*events, *owner.state, "compare.chosen", "compare.shown", "compare.as_planned"})
        file, folder = json.loads(owner.state["pairs.in_use"]), visitor_of(owner.token)
        known = [*owner.state.values(), file["file"][:32], f"../{folder}/1"]
        known.append(json.dumps(file | {"file": f"../{folder}/{file['file']}"}))
        await other.upload("pairs.upload", pairs.replace(SECRET, "own").encode(), "own.tsv")
        file = json.loads(other.state["pairs.in_use"])
        known += [
            json.dumps(file | {"options": [[o, v]]}) for o in ("columns", "header", "x") for v in ({}, 3)
        ]

        rng, logged = random.Random(0), len(server.log.read_text())
        for page in range(80):
            state = {key: odd_value(rng, known) for key in rng.sample(keys, len(keys) // 3)}
            state = rng.choice([owner.state, {}]) | state | {"tab": rng.choice(TABS)}
            sent = [[n + 1, rng.choice(sorted(events)), odd_value(rng, known)] for n in range(8)]
            sent.append([9, "link", None])
            message = json.dumps({"page": str(page), "state": state, "events": sent})
            reply = await other.http.post("/lab/page", content=message)
            assert reply.status_code == 200, server.log.read_text()[logged:]
            shown = json.dumps([reply.json()["views"], reply.json()["effects"]])
            assert SECRET not in shown and "<script>odd" not in shown
        assert "Traceback" not in (log := server.log.read_text()[logged:]), log
        assert "1. attention, theirs.tsv" in await owner.do({"tab": "runs"})

    visiting(server, scenario, 2)
