"""What the page says agrees with the figures beside it."""

import re

from benchmarks.visitor import choosing
from s2s.experiments import pretrained
from s2s.experiments.units import UNITS
from tests.ui.visiting import buttons, cells, stored, visiting

TWO_MODELS = "tab=compare&models=teacher-forced,one-way&hidden=32&examples=4000&batch_size=32"


def test_a_comparison_that_is_stopped_midway_gives_each_seeds_epochs_and_no_winner(server):
    async def scenario(visitor):
        await visitor.arrive(f"{TWO_MODELS}&repeat=true&epochs=100")
        async for screen in visitor.watch("compare"):
            if re.match("[1-5] of 6 runs done", screen.status):
                break
        screen = await visitor.do("compare.stop")
        runs = cells(await visitor.do({"tab": "runs"}), "runs")
        finished = sum(state == "finished" for _, state, *_ in runs.values())
        assert 0 < finished < 6 and f"Stopped, with {finished} of 6 runs finished" in screen.status
        figures = cells(screen, "figures")
        for column, model in enumerate(figures[""]):
            own = [row for name, row in reversed(runs.items()) if f" {model}," in name]
            epochs = [row[2] for row in own] + ["0"] * (3 - len(own))
            assert figures["Epochs trained"][column] in (
                ", ".join(epochs),
                *epochs[len({*epochs}) > 1 and 3 :],
            )
            if len(own) < 3:
                assert figures.get("Exact match", "––")[column] == "–"
        assert "no winner is named" in screen.text
        assert not re.search("ahead|only the model differs", screen.text)

    visiting(server, scenario)


def test_stopping_a_comparison_drops_the_runs_that_never_began_and_says_so(server):
    async def scenario(visitor):
        await visitor.arrive("tab=compare&vary=hidden&values=5 6 7 9 10 11")
        await visitor.until("Parameters", "compare")
        screen = await visitor.do("compare.stop")
        begun = stored(server, visitor.token)
        assert len(begun) < 9 and "of 18 runs finished" in screen.status
        missing = re.search(r"There is no run of (.*?)\.", screen.text)[1].split(" or of ")
        assert len(missing) == 18 - len(begun)
        assert not {f"{each.model}, hidden {each.hidden}" for each in begun} & set(missing)

    visiting(server, scenario)


def test_two_saved_runs_of_one_model_stay_apart_and_the_picker_has_them_at_once(server):
    async def scenario(visitor):
        assert "Remove 1." not in await visitor.do({"tab": "compare"})
        for seed in (1, 2):
            await visitor.do({"tab": "train"}, choosing(seed=seed, epochs=1), "train")
        screen = await visitor.do({"tab": "compare"}, "compare.existing")
        assert [*buttons(screen, "compare.runs").values()] == ["1", "2"]
        figures = cells(screen, "figures")
        assert [name[-6:] for name in figures[""]] == ["seed 1", "seed 2"]
        assert len(set(figures["Exact match"])) == 2
        assert "One model, with a difference in seed (1, 2)." in screen.text

        await visitor.do({"runs.choose": "1"})
        assert re.search('class="finding c0"><b>1\\. ', await visitor.do({"tab": "generalise"}))

    visiting(server, scenario)


def test_generalise_quotes_its_own_table_shows_mistakes_and_keeps_its_closer_look(server):
    async def scenario(visitor):
        screen = await visitor.arrive(f"tab=generalise&runs={pretrained.DEFAULT}")
        for lengths in ("5 6 7", "5 6 9", "6"):
            screen = await visitor.do({"generalise.lengths": lengths})
            figures = cells(screen, "figures")
            quoted = re.findall(r"([\d.]+%) at length (\d+)", screen.text)
            assert quoted and all(figures[length][1].startswith(f"{share} ") for share, length in quoted)
            assert "Accuracy by output position" in screen.text
            screen = await visitor.do({"generalise.closer": lengths[-1]})
        assert float(figures["6"][1].partition("%")[0]) > 80
        assert [row[-1] for row in cells(screen, "answers").values()][1:] == ["✗ wrong"] * 6

    visiting(server, scenario)


def test_a_wrong_example_opens_at_its_first_mistake_and_what_if_says_what_mended(server):
    async def scenario(visitor):
        screen = await visitor.arrive(f"tab=generalise&runs={pretrained.DEFAULT}&lengths=7")
        mistake = buttons(screen, "inspect.open")["✗ wrong"]
        _, predicted, _ = cells(screen, "answers")[mistake["source"]]
        truth = mistake["source"].split()[::-1]
        step = next(n for n, token in enumerate(predicted) if token != truth[n]) + 1
        assert f"Step {step}, fed" in (await visitor.do({"inspect.open": mistake})).text
        screen = await visitor.do({"inspect.look": "what-if", "inspect.token": truth[step - 1]})
        forced = re.search(r"Forced (\d+)", screen.text)[1]
        mended = [str(n + 1) for n in range(7) if forced[n] == truth[n] != predicted[n]]
        assert re.search(f"Mended: steps? {', '.join(mended)}\\.", screen.text)

    visiting(server, scenario)


def test_a_lessons_verdict_goes_with_its_seed_and_its_counts_agree(server):
    async def scenario(visitor):
        screen = await visitor.arrive("tab=lesson")
        assert screen.text.count("3,200 training examples") == 2 and "4,000" not in screen.text
        screen = await visitor.do("lesson.run")
        assert UNITS["attention"].steps[0].claim in screen and set(
            re.findall(r"(\d+) (?:held-out )?inputs", screen.text)
        ) == {"800"}
        assert UNITS["attention"].steps[0].claim not in await visitor.do({"lesson.seed": 1})

    visiting(server, scenario)


def test_no_internal_name_is_on_screen(server):
    async def scenario(visitor):
        for tab in ("train", "generalise", "compare", "inspect", "lesson", "runs"):
            screen = await visitor.do("generalise.far", {"tab": tab})
            assert not re.findall(r"@\w+|\(shipped\)|\w+/\w+-|\b[a-z]+_[a-z]+\b", screen.text)

    visiting(server, scenario)
