"""The layouts of public data sets, and the questions that are asked where a file is in doubt."""

import pickle
from pathlib import Path

import pytest

from s2s.errors import Refusal
from s2s.pairs import OPTIONS, Doubt, read_pairs, read_pairs_file, readings_to_try

FILES = Path(__file__).parent / "files"
PHRASES = [
    ("one cat", "un chat"),
    ("two dogs, three birds", "deux chiens, trois oiseaux"),
    ("a house", "une maison"),
    ("the sea", "la mer"),
]


def listed(pairs):
    return list(zip(pairs.sources, pairs.targets, strict=True))


@pytest.mark.parametrize(
    ("file", "options", "count", "first"),
    [
        ("anki.txt", {}, 3, [("cat", "chat")]),
        ("arrays.json", {}, 4, PHRASES),
        ("bars.txt", {}, 4, [("yes , please", "oui , merci")]),
        ("category-first.csv", {"columns": ("2", "3")}, 6, PHRASES[:1]),
        ("dictionary.txt", {}, 4, [("BOAT", "B OW1 T"), ("READ", "R IY1 D"), ("READ", "R EH1 D")]),
        ("in-out.txt", {}, 4, [("hop twice", "HOP HOP")]),
        ("own-header.csv", {}, 4, [("walk", "walked")]),
        ("records.jsonl", {}, 4, PHRASES),
        ("several-answers.tsv", {}, 4, [("read", "/ɹiːd/, /ɹɛd/")]),
        ("several-answers.tsv", {"answer_separator": ","}, 6, [("read", "/ɹiːd/"), ("read", "/ɹɛd/")]),
        ("three-columns.tsv", {"columns": ("1+2", "3")}, 4, [("walk V;PST", "walked")]),
        ("tight-arrows.txt", {}, 3, [("cat", "chat")]),
        ("underscore.txt", {"separator": "_"}, 5, [("march 4, 1991", "1991-03-04")]),
        ("windows-1252.csv", {}, 4, [("it is", "it’s")]),
    ],
)
def test_a_layout_is_read_and_its_reading_gives_it_again(file, options, count, first):
    pairs = read_pairs_file(FILES / file, **options)
    assert (len(pairs.sources), listed(pairs)[: len(first)]) == (count, first)
    again = read_pairs((FILES / file).read_bytes(), **dict(zip(OPTIONS, pairs.reading, strict=True)))
    assert (listed(again), again.reading) == (listed(pairs), pairs.reading)


@pytest.mark.parametrize(
    ("file", "flags", "offered"),
    [
        ("one-side.txt", "--data A B.*--task lines", {"separator": "comma"}),
        ("underscore.txt", "--separator _", {"separator": "_"}),
        ("category-first.csv", "--columns 2 3", {"columns": ("2", "3")}),
        ("three-columns.tsv", r"--columns 1\+2 3", {"columns": ("1+2", "3")}),
    ],
)
def test_a_doubt_names_the_flag_and_shows_what_each_answer_gives(file, flags, offered):
    with pytest.raises(Doubt, match=flags) as raised:
        read_pairs_file(FILES / file)
    doubt = pickle.loads(pickle.dumps(raised.value))
    assert str(doubt) == str(raised.value)
    assert offered in [options for _, options in doubt.candidates]
    for label, options in doubt.candidates:
        assert label == "“{}” → “{}”".format(*listed(read_pairs_file(FILES / file, **options))[0])


@pytest.mark.parametrize(
    "text",
    [
        "After the rain, we left.\nIf it snows, we stay.",
        "after the rain , we left the house\nit snows in the north today\nwell , well , we stay here then",
        "Some 1,000 came, or more.\nIf it snows, we stay.\nWe ate, and we left.",
        "He ran; she walked.\nIt rained; we stayed.",
    ],
)
def test_prose_is_not_cut_at_its_punctuation(text):
    with pytest.raises(Doubt, match="looks like sentences"):
        read_pairs(text)


@pytest.mark.parametrize(
    "text",
    ["I am here., Je suis ici.", "good day to you, bonjour à vous", "cat, A small animal.", "a b,c d."],
)
def test_pairs_typed_with_a_comma_are_not_prose(text):
    assert listed(read_pairs(text)) == [tuple(cell.strip() for cell in text.split(","))]


@pytest.mark.parametrize(
    ("text", "separator"),
    [
        ('a b|"c"', "|"),
        ('a b^"c"', "^"),
        ("a b <sep> c", "<sep>"),
        ("a b     c", "  "),
        ("a b\tc", r"\t"),
        ("a b\tc", "TAB"),
        ("a b,c", ","),
    ],
)
def test_any_text_can_be_the_separator(text, separator):
    assert listed(read_pairs(text, separator=separator)) == [("a b", "c")]


def test_the_first_row_is_named_when_it_could_go_either_way():
    assert read_pairs("verb,past\ngo,went").notes == [
        "Line 1, “verb” → “past”, was read as a pair; if it is a header, say so (--header)."
    ]
    assert "--no-header" in read_pairs_file(FILES / "own-header.csv").notes[0]
    assert read_pairs_file(FILES / "own-header.csv", header=False).sources[0] == "Verb"
    assert not read_pairs("source,target\ngo,went").notes
    assert not read_pairs("Go.,Va !\nRun.,Cours !").notes


def test_another_separator_that_fits_is_named():
    assert "--separator ' - '" in read_pairs("May 4, 1991 - 1991-05-04").notes[0]


def test_a_header_below_a_comment_can_be_turned_and_each_reading_repeats():
    text = "# Monday, by hand\nverb,past\ngo,went"
    assert "--header" in read_pairs(text).notes[0]
    for header, first in ((None, "verb"), (True, "go"), (False, "# Monday")):
        pairs = read_pairs(text, header=header)
        assert pairs.sources[0] == first
        assert read_pairs(text, **pairs.reading._asdict()).sources == pairs.sources
    assert ["verb", "go"] in [pairs.sources for pairs in readings_to_try(text.encode(), {"header": True})]


def test_a_hash_is_data_unless_it_is_only_at_the_top():
    assert read_pairs("# add one\tx + 1\nnothing\tx\n# take one\tx - 1").targets == ["x + 1", "x", "x - 1"]


def test_joined_columns_are_named_and_can_be_chosen_again():
    pairs = read_pairs("stem,a+b,ending\ngo,PST,went", columns=("Stem + 2", "ending"))
    assert [pairs.column_names[column] for column in pairs.columns] == ["stem + a+b", "ending"]
    assert pairs.column_choices == [("stem", "1"), ("a+b", "2"), ("ending", "3"), ("stem + a+b", "1+2")]
    assert read_pairs("stem,a+b,ending\ngo,PST,went", columns=("a+b", "ending")).sources == ["PST"]


def test_a_chosen_encoding_is_used_and_kept():
    pairs = read_pairs("żółw,turtle".encode("cp1250"), encoding="Windows-1250", header=False)
    assert (pairs.sources, pairs.reading.encoding, pairs.notes) == (["żółw"], "cp1250", [])


@pytest.mark.parametrize(
    ("file", "count", "first"),
    [
        ("anki.txt", 4, ("#columns:Front", "Back")),
        ("arrays.json", 3, ('["one cat"', '"un chat"]')),
        ("category-first.csv", 7, ("corpus", "sentence")),
        ("one-side.txt", 5, ("After the rain", "the path was muddy.")),
        ("own-header.csv", 5, ("Verb", "Past tense")),
        ("three-columns.tsv", 4, ("walk", "V;PST")),
        ("windows-1252.csv", 4, ("it is", b"it\x92s".decode("cp949"))),
    ],
)
def test_what_an_earlier_version_trained_on_is_among_the_readings(file, count, first):
    found = [(len(pairs.sources), listed(pairs)[0]) for pairs in readings_to_try(FILES / file, {})]
    assert (count, first) in found
    assert len(found) <= 10


def test_readings_begin_with_the_default_and_keep_to_the_options():
    content = b"cat,chat\ndog,chien"
    assert [pairs.sources for pairs in readings_to_try(content, {"header": None})] == [
        ["cat", "dog"],
        ["dog"],
    ]
    assert [pairs.sources for pairs in readings_to_try(content, {"header": False})] == [["cat", "dog"]]
    with pytest.raises(Refusal, match="only one column"):
        list(readings_to_try(b"cat\ndog", {}))
