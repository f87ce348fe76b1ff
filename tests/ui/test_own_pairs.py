"""A visitor's pairs: every way of reading them, and none of them is ever lost."""

import gzip
import re
from random import Random

from benchmarks.visitor import choosing
from s2s.tasks import Translate
from s2s.ui.looks import LOOKS
from tests.ui.visiting import buttons, cells, value_of, visiting

OWN = choosing(task="pairs", hidden=8, epochs=1)
SHOWING_TEXT = ("unrolled", "attention", "states", "what-if", "beam", "failure")
WORDS = [a + b + c for a in "abcd" for b in "efgh" for c in "ijkl"]


def lines(pattern, words=WORDS):
    return "".join(pattern.format(word, word.upper(), n % 2) + "\n" for n, word in enumerate(words))


async def paste(visitor, text):
    return await visitor.upload("pairs.paste", text.encode(), "")


def first_pair(screen):
    source, (target,) = [*cells(screen, "plain").items()][1]
    return source, target


def test_a_run_takes_its_name_and_its_reading_through_a_download(server):
    content = ("word,kind,loud\n" + lines("{0},k{2},{1}")).encode()

    async def scenario(visitor, other):
        await visitor.do(OWN)
        await visitor.upload("pairs.upload", content, "three.csv")
        screen = await visitor.do({"pairs.source": "3", "pairs.target": "1", "pairs.header": "yes"})
        assert first_pair(screen) == ("AEI", "aei")
        await visitor.do("train")
        await visitor.do({"runs.name": "My first: 한글"}, "runs.rename")
        run = (await visitor.download("runs.download")).content

        assert "Uploaded My first: 한글" in await other.upload("runs.upload", run, "x.safetensors", "run")
        assert "came without its pairs" in (await other.do("runs.further")).error
        assert "has its pairs again" in await other.upload("runs.attach", content, "three.csv")
        assert "Finished" in (await other.do({"runs.epochs": 1}, "runs.further")).status

    visiting(server, scenario, 2)


def test_pasted_pairs_outlast_an_edit_a_refused_file_and_their_run(server):
    async def scenario(visitor):
        await visitor.do(OWN)
        await paste(visitor, lines("{0}\t{1}"))
        assert first_pair(await visitor.do({"pairs.source": "2"})) == ("AEI", "aei")
        text = lines("{0}\t{1}", ["lll", *WORDS])
        assert first_pair(await paste(visitor, text)) == ("LLL", "lll")

        screen = await visitor.upload("pairs.upload", b"%PDF-1.4 no, pairs", "paper.pdf")
        assert "The pairs in use are still those of pasted text" in screen.error
        assert "pasted text" in (await visitor.do("train")).status
        run = (await visitor.download("runs.download")).content
        await visitor.do("pairs.discard", {"runs.delete": ["1"]})

        visitor.state, visitor.page = {}, "another tab"
        screen = await visitor.do({"tab": "compare"}, choosing("compare", task="pairs"))
        assert first_pair(screen) == ("LLL", "lll") and value_of(screen, "pairs.paste") == text
        assert (await visitor.download("pairs.download")).text == text
        await visitor.upload("runs.upload", run, "run.safetensors", "run")
        assert "has its pairs again" in await visitor.do(
            {"runs.attach_kept": value_of(screen, "pairs.choose")}
        )

    visiting(server, scenario)


def test_compare_takes_pairs_and_says_which_it_uses(server):
    async def scenario(visitor):
        await visitor.arrive("tab=compare&task=pairs&models=teacher-forced,attention&hidden=8&epochs=1")
        await visitor.upload("pairs.upload", lines("{0}\t{1}").encode(), "loud.tsv")
        screen = await visitor.do("compare")
        assert screen.status == "Finished: 2 runs. loud.tsv" and "Using loud.tsv: 64 pairs" in screen

    visiting(server, scenario)


def test_a_doubt_is_answered_by_a_button_and_columns_can_be_joined(server):
    async def scenario(visitor):
        await visitor.do(OWN)
        screen = await paste(visitor, lines("{0}\tk{2}\t{1}"))
        assert "More than two columns" in screen.error and "--" not in screen.text
        screen = await visitor.do({"pairs.read": buttons(screen, "pairs.read")["“aei k0” → “AEI”"]})
        assert first_pair(screen) == ("aei k0", "AEI") and value_of(screen, "pairs.source") == "1+2"
        assert first_pair(await visitor.do({"pairs.source": "1"})) == ("aei", "AEI")
        assert first_pair(await visitor.do({"pairs.join_target": "2"})) == ("aei", "AEI k0")
        screen = await visitor.do({"pairs.read": {"name": "other", "header": False}})
        assert "pasted text: 64 pairs" in screen

    visiting(server, scenario)


def test_a_separator_an_encoding_and_several_answers_can_be_chosen(server):
    async def scenario(visitor):
        await visitor.do(OWN)
        await visitor.upload("pairs.upload", lines("ж{0}%%{1}/x{1}").encode("cp1251"), "old.txt")
        screen = await visitor.do({"pairs.separator": "%%", "pairs.encoding": "cp1251"})
        assert first_pair(screen) == ("жaei", "AEI/xAEI")
        screen = await visitor.do({"pairs.answer_separator": "/"})
        assert "old.txt: 128 pairs" in screen and "Finished" in (await visitor.do("train")).status

    visiting(server, scenario)


def test_two_parallel_files_need_as_many_lines(server):
    async def scenario(visitor):
        await visitor.do(OWN)
        await visitor.upload("pairs.source_file", gzip.compress(lines("{0}").encode()), "a.de.gz")
        screen = await visitor.upload("pairs.target_file", lines("{1}", WORDS[1:]).encode(), "a.en")
        assert re.search("same number of lines.* 64 lines.* 63", screen.error)
        screen = await visitor.upload("pairs.target_file", lines("{1}").encode(), "a.en")
        assert first_pair(screen) == ("aei", "AEI") and "a.de.gz + a.en.zip: 64 pairs" in screen
        assert 'name="pairs.encoding"' in screen and 'name="pairs.separator"' not in screen

    visiting(server, scenario)


def test_a_validation_file_is_held_out_whole_and_goes_with_its_run(server):
    training, validation = lines("{0}\t{1}", WORDS[:50]).encode(), lines("{0}\t{1}", WORDS[47:]).encode()

    async def give_both(visitor):
        await visitor.do(OWN)
        await visitor.upload("pairs.upload", training, "train.tsv")
        return await visitor.upload("pairs.validation_file", validation, "dev.tsv")

    async def scenario(visitor, other):
        await visitor.upload("pairs.upload", training, "train.tsv")
        visitor.state, visitor.page = {"train.chosen": {"task": "pairs"}}, "another tab"
        screen = await visitor.upload("pairs.validation_file", lines("{0}\t{1}").encode(), "all.tsv")
        assert re.search("nothing is left to train on.*still those of train.tsv", screen.error)

        screen = await give_both(visitor)
        assert "for training: 47. Held out: the validation file's 17 different sources" in screen.text
        assert "3 validation sources came in the training file too" in screen.text
        dev = value_of(screen, "pairs.validation")
        assert "needs other pairs" in (await visitor.upload("pairs.validation_file", training, "t")).error
        assert (await visitor.upload("pairs.validation_file", b"%PDF-1.4", "paper.pdf")).error
        screen = await visitor.do("train")
        assert " 17 " in screen.status and "validated on dev.tsv" in screen.text
        assert "uses these pairs" in (await visitor.do({"pairs.delete": [dev, True]})).error
        assert "validation file's" not in (await visitor.do({"pairs.validation": ""})).text
        assert "validation file's 17" in (await visitor.do({"pairs.validation": dev})).text

        run = (await visitor.download("runs.download")).content
        await other.upload("runs.upload", run, "run.safetensors", "run")
        assert "give both files" in (await other.upload("runs.attach", training, "train.tsv")).error
        both = value_of(await give_both(other), "pairs.choose")
        assert "has its pairs again" in await other.do({"runs.attach_kept": both})
        await other.do({"runs.code": re.search(r'code">(.*?)<', await visitor.do("runs.show_code"))[1]})
        await other.do("runs.redeem")
        assert "Finished" in (await visitor.do({"runs.run": "2", "runs.epochs": 1}, "runs.further")).status

    visiting(server, scenario, 2)


def test_hangul_is_shown_in_syllables(server):
    async def scenario(visitor):
        words = [a + b for a in "한글사람나무학교" for b in "물불산강밤낮봄꽃"]
        await visitor.do(choosing(task="pairs", hidden=8, epochs=10))
        await paste(visitor, "".join(f"{word}\t{word[::-1]}\n" for word in words))
        await visitor.do("train")
        looks = ({"tab": "inspect", "inspect.look": look} for look in SHOWING_TEXT)
        for events in ({"tab": "generalise"}, *looks):
            screen = await visitor.do(events)
            assert re.search("[가-힣]", screen.text) and not screen.error
            assert not re.search("[\u1100-\u1112] ?[\u1161-\u1175]", screen.text), events

    visiting(server, scenario)


def test_sentences_are_cut_into_subwords_and_scored_by_bleu_in_every_tab(server):
    task, rng = Translate(), Random(0)
    rows = [f"{text}.\t{task.solve(text)}.\n" for text in (task.sample(rng, 0) for _ in range(300))]

    async def scenario(visitor):
        await visitor.do(choosing(task="pairs", hidden=8, layers=1, epochs=1))
        assert "How a sentence is cut into subwords" in (await paste(visitor, "".join(rows))).text
        screen = await visitor.do(choosing(heads=2, vocabulary_size=80), "train")
        assert "Finished: BLEU" in screen.status and "wrong" not in screen.text
        assert "BLEU, worked out" in (await visitor.do({"tab": "generalise"})).text
        for look in LOOKS:
            assert not (await visitor.do({"tab": "inspect", "inspect.look": look})).error, look
        run = await visitor.download("runs.download")
        assert b'\\"heads\\":2' in run.content and b"ReversibleEmbedding(83, 8)" in run.content

    visiting(server, scenario)
