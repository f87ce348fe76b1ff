from dataclasses import replace
from random import Random

import pytest

import s2s
from s2s import Refusal
from s2s.data.from_pairs import from_pairs
from s2s.engine import inspection
from s2s.engine.scorer import Scorer
from s2s.pairs import read_pairs
from s2s.runs import own_data
from s2s.tasks.own_pairs import Spelling
from s2s.text import likeness


@pytest.fixture(scope="module")
def model(words_file):
    return s2s.train(data=words_file, hidden=32, epochs=25, learning_rate=0.01)


def test_it_learns_a_file_and_scores_by_source_length(model):
    result = model.evaluate()
    assert result.overall.exact_match > 0.8
    assert [group.label for group in result.groups] == [3, 4, 5, 6]


def test_a_saved_run_holds_none_of_the_pairs_and_asks_for_them_to_train(model, words_file, tmp_path):
    saved = model.save(tmp_path / "run.safetensors")
    words = [word for word in words_file.read_text().replace(",", "\n").split()[2:] if "q" in word.lower()]
    header = saved.read_bytes()[: 8 + int.from_bytes(saved.read_bytes()[:8], "little")].decode("latin-1")
    assert not [word for word in words if word in header]
    again = s2s.load(saved)
    assert again.predict(words[::2]) == model.predict(words[::2])
    with pytest.raises(Refusal, match="needs that file again"):
        again.train(epochs=1)
    assert again.train(epochs=1, data=words_file).run.epoch == 26


def test_scoring_on_the_training_file_leaves_out_what_was_trained_on(model, words_file, tmp_path):
    result = s2s.load(model.save(tmp_path / "run")).evaluate(data=words_file)
    assert result.overall == model.score
    assert "trained on are not scored" in result.notes[-1]


def test_an_unseen_symbol_is_named_and_its_row_is_still_scored(model):
    result = model.evaluate(data=read_pairs("abzabab\tABZABAB\naaaaaab\tAAAAAAB\n"))
    assert result.overall.count == 2
    assert "(z)" in result.notes[0] and "(Z)" in result.notes[1]
    assert model.explain("abz")[0].unknown == ("z",)


def test_a_source_with_several_targets_stays_on_one_side_and_any_is_right():
    settings, data = own_data.settle(
        {}, read_pairs("".join(f"w{n}\t{t}{n}\n" for t in "ab" for n in range(200)))
    )
    assert not set(data.sources) & set(data.held_out)
    scorer, (first, second) = Scorer(settings, data.facts, data.held_out), next(iter(data.held_out.values()))
    for written, right in ((first, True), (second, True), (first + "a", False)):
        assert scorer.mark(0, data.facts.encode_targets(settings, [written]).values.tolist()).right == right


def test_a_validation_source_is_never_trained_on():
    _, data = own_data.settle({}, read_pairs("a\tx\nb\ty\nc\tz\n"), read_pairs("c\tz\nd\tx\n"))
    assert (data.sources, sorted(data.held_out)) == (["a", "b"], ["c", "d"])


def test_the_views_count_any_of_a_sources_targets_as_right(model):
    source = next(row.source for group in model.evaluate().groups for row in group.rows if row.right)
    data = replace(model.data, held_out={source: ("ABABABAB", source.upper())})
    inside = inspection.inside(model.run, data, source)
    assert inside.expected == (*source.upper(), "<end>")


def test_a_saved_run_reads_its_file_again_as_it_did_before(words_file, tmp_path):
    (path := tmp_path / "odd.csv").write_text(words_file.read_text().replace("source,target", "bad,BAD"))
    first = s2s.train(data=path, columns=("2", "1"), header=True, hidden=8, epochs=1)
    assert s2s.load(first.save(tmp_path / "run")).train(epochs=1, data=path).run.epoch == 2


def test_input_is_folded_to_the_one_case_of_training_with_a_warning(model):
    with pytest.warns(match="lower case only"):
        assert model.predict("AbcQ") == model.predict("abcq")
    with pytest.warns(match="read as blanks: z"):
        model.predict("abz")
    assert model.explain(model.data.sources[0].upper())[0].trained_on


def test_near_duplicates_stay_on_one_side_unless_an_older_run_had_them_apart():
    words = [f"{a}{b} {b}a" for a in "bcdfghjklm" for b in "aeiou"]
    forms = [(word, word.title(), f"{word}!", word.replace(" ", "")) for word in words]
    pairs = read_pairs("".join(f"{form}\tx\n" for four in forms for form in four))
    settings, data = own_data.settle({}, pairs)
    assert {sum(form in data.held_out for form in four) for four in forms} == {0, 4}
    older = from_pairs(settings, pairs, None, Spelling("", "", verbatim=True))
    assert {sum(form in older.held_out for form in four) for four in forms} - {0, 4}


@pytest.mark.parametrize(("one", "other"), [("1.5", "15"), ("-3", "3"), (".-", "-."), ("(x,(x))", "((x),x)")])
def test_marks_that_carry_the_meaning_keep_sources_apart(one, other):
    assert likeness(one) != likeness(other)


def test_a_validation_file_may_be_saved_another_way(tmp_path):
    (first := tmp_path / "a.txt").write_bytes("żółć_a\nłąka_b\n".encode("cp1250"))
    for text, encoding in (("łódź\tc\n", "utf-8"), ("łódź\tc\n", "utf-16"), ("łódź_c\n", "cp1250")):
        (second := tmp_path / "b.txt").write_bytes(text.encode(encoding))
        _, data = own_data.settle({"encoding": "cp1250", "separator": "_"}, first, second)
        assert (data.sources, data.held_out) == (["żółć", "łąka"], {"łódź": ("c",)})


def test_forty_pairs_get_enough_steps_to_be_fitted():
    rng = Random(0)
    rows = ["\t".join("".join(rng.choices("abcdefghijklmnop", k=5)) for _ in "st") for _ in range(40)]
    small = s2s.train(data=read_pairs("\n".join(rows), header=False))
    assert small.predict(small.data.sources) == small.data.targets
