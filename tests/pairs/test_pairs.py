"""Text files and pasted text."""

import csv
import io
import subprocess
import sys
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from s2s.errors import Refusal
from s2s.pairs import LeftOut, Side, Summary, describe, limits, read_pairs, read_pairs_file
from s2s.text import normalise

ANIMALS = [("cat", "chat"), ("dog", "chien")]
CREDIT = "CC-BY 2.0 (France) Attribution: example.org #1"


def pairs_of(content, **options):
    pairs = read_pairs(content, **options)
    return list(zip(pairs.sources, pairs.targets, strict=True))


@pytest.mark.parametrize(
    ("text", "lines_left_out"),
    [
        ("cat\tchat\ndog\tchien", []),
        ("cat, chat\rdog, chien\r", []),
        ("\ufeffcat;chat\r\n\r\n;\r\ndog;chien\r\n", []),
        ("cat -> chat\ndog→chien", []),
        ('"cat"\t"chat"\n"dog"\t"chien"', []),
        (",cat,chat,\n,dog,chien,", []),
        ("Source,Target\ncat,chat\nSource,Target\ndog,chien", [1, 3]),
        ("target_text,input_text\nchat,cat\nchien,dog", [1]),
        ("My animals\n\nEnglish;French\ncat;chat\ndog;chien", [1, 3]),
        ("Animals, second list\n\nEnglish,French\ncat,chat\ndog,chien", [1, 3]),
        ("# Made on Monday, by hand\ncat,chat\ndog,chien", [1]),
        ("#separator:Semicolon\n#columns:a;b\n#html:false\ncat;chat\ndog;chien", [1, 2, 3]),
        ("cat=>chat\ndog => chien", []),
        ("cat,   chat\ndog,   chien", []),
        ("sep=;\ncat;chat\ndog;chien", [1]),
        ("Q,A,label\ncat,chat,0\ndog,chien,1", [1]),
        (",en,fr\n7,cat,chat\n3,dog,chien", [1]),
        ("en\tfr\n1\tcat\tchat\n2\tdog\tchien", [1]),
        ("ex-1,cat,chat\nex-2,dog,chien", []),
        ("81\tcat\t907\tchat\n12\tdog\t55\tchien", []),
        (f"cat\tchat\t{CREDIT}\ndog\tchien\t{CREDIT}", []),
    ],
)
def test_ordinary_layouts(text, lines_left_out):
    assert pairs_of(text) == ANIMALS
    assert [row.line for row in read_pairs(text).left_out] == lines_left_out


@pytest.mark.parametrize(
    ("source", "target", "encoding"),
    [
        ("créée", "created", "utf-8"),
        ("Go.", "Va\u00a0!", "utf-8"),
        ("ㄱ", "k̚", "utf-8-sig"),
        ("물", "water", "utf-16"),
        ("물", "water", "cp949"),
        ("가", "나", "cp949"),
        ("été", "summer", "cp1252"),
        ("Größe für Mädchen", "size for girls", "cp1252"),
        ("it is", "it’s", "cp1252"),
        ("ねこ", "cat", "cp932"),
        ("большая собака", "big dog", "cp1251"),
    ],
)
def test_encodings_of_tiny_files(source, target, encoding):
    content = f"{source}\t{target}\r\n".encode(encoding)
    assert pairs_of(content) == [(source, normalise(target))]
    assert bool(read_pairs(content, header=False).notes) == encoding.startswith("cp")


def test_an_accent_far_into_the_file_decides_the_encoding():
    assert pairs_of(("cat,chat\n" * 2_000 + "summer,été").encode("cp1252"))[-1] == ("summer", "été")


def test_cells_are_text_in_canonical_form():
    assert pairs_of("007,NA\nnull,1.50\ne\u0301, A  b ") == [("007", "NA"), ("null", "1.50"), ("é", "A b")]


@pytest.mark.parametrize(
    "rows",
    [
        [('"Wait, he said.', "Attends."), ("Go.", "Va."), ('Now!"', "Vite !")],
        [("Wait.", '"Attends.'), ('Go."', "Va."), ("Run.", "Cours.")],
        [('"Stop!"', "Halte !"), ('"No," he said.', "Non.")],
    ],
)
def test_quotation_marks_in_tab_separated_sentences_are_text(rows):
    assert pairs_of("\n".join(map("\t".join, rows))) == rows


def test_an_unclosed_quote_does_not_swallow_later_rows():
    assert pairs_of('"cat,chat\nyes,"oui, merci"') == [('"cat', "chat"), ("yes", "oui, merci")]


def test_rows_left_out_have_their_lines_and_reasons():
    pairs = read_pairs(f'Title\nsource,target\n"a\nb",c\n\nd,\n,e\nf,g,h\n{"i" * 251},j\n{"k" * 250},l')
    assert pairs.targets == ["c", "l"]
    assert pairs.left_out == [
        LeftOut(1, "a title or note above the pairs"),
        LeftOut(2, "read as the header"),
        LeftOut(6, "the target is empty"),
        LeftOut(7, "the source is empty"),
        LeftOut(8, "3 cells where 2 are expected; put quotation marks around text that holds a comma"),
        LeftOut(9, "the source has 251 characters and the limit is 250"),
    ]
    assert pairs.notes == ["Quotation marks join lines 3 to 4, so they were read as one row."]


@pytest.mark.parametrize(
    ("text", "has_header"),
    [
        ("question,question\ncat,chat", False),
        ("word,mot\ncat,chat", False),
        ("x,y\ny,z", False),
        ("Exported,today\nquestion,answer\ncat,chat", True),
        ("cat,chat\ndog,chien\nquestion,answer", False),
        ("a\ta\nab\ta b\nba\tb a\nbab\tb a b", False),
        ("NA,unknown\n1,one\n2,two\n3,three", False),
        ("Verb,Past\ngo,went\nsee,saw\nrun,ran", True),
        ("cat,Katze\ndog,Hund\nsea,Meer\nsun,Sonne", False),
        ("q1,a1\nq2,a2", False),
        ("figure,spelt\n1,one\n2,two\n3,three", True),
        ("hangul,gloss\n물,water\n불,fire\n달,moon", True),
    ],
)
def test_header_detection(text, has_header):
    assert read_pairs(text).has_header == has_header


def test_the_header_can_be_stated():
    assert pairs_of("animal,bête\ncat,chat\ndog,chien", header=True) == ANIMALS
    assert pairs_of("input,output", header=False) == [("input", "output")]


def test_columns_by_name_or_number():
    text = "beast,bête,Tier\ncat,chat,Katze"
    assert pairs_of(text, columns=("TIER", "1")) == [("Katze", "cat")]
    assert read_pairs(text, header=False).notes == [
        "The pairs come from “Column 1” and “Column 2”, not from “Column 3”; "
        "choose the two columns (--columns) to change that."
    ]


def test_every_column_name_is_unique_and_accepted():
    text = "source,text,Text,,1\na,b,c,d,e"
    names = read_pairs(text).column_names
    assert names == ["source", "text", "Text (3)", "Column 4", "Column 5"]
    assert [read_pairs(text, columns=("source", name)).targets[0] for name in names[1:]] == list("bcde")


def test_punctuation_is_not_taken_for_the_separator():
    assert pairs_of("Yes, please;Oui") == pairs_of("Yes, please -> Oui") == [("Yes, please", "Oui")]
    assert pairs_of("a,b;c", separator="semicolon") == [("a,b", "c")]


def test_describe():
    pairs = read_pairs("물\tm u l\n물\tm u\n바다\tp a d a")
    assert (pairs.source_split, pairs.target_split) == ("characters", "words")
    assert describe(pairs) == Summary(Side(3, 3, 4, 6), Side(2, 3, 4, 6), distinct_sources=2)


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (b"", {}, "There is nothing"),
        ("cat\ndog", {}, "only one column"),
        ("a,b;c", {}, "choose the separator"),
        ("a,b", {"separator": "tab"}, "choose another separator"),
        ("a,b", {"separator": ""}, "1 to 40 characters"),
        ("a,b", {"answer_separator": "\n"}, "on one line"),
        (b"a,b", {"encoding": "klingon"}, "no encoding called"),
        (b"a,b", {"encoding": "zlib"}, "no encoding called"),
        (b"a,b", {"encoding": "punycode"}, "no encoding called"),
        (b"a,\xe9", {"encoding": "utf-8"}, "--encoding"),
        ("a,b,c", {"columns": ("1+2", "2")}, "chosen twice"),
        ("a,b", {"source_split": "lines"}, "choose one of characters, words"),
        ("a,b", {"columns": ("1", "3")}, "no column “3”"),
        ("a,b", {"columns": ("1", "column 1")}, "two different columns"),
        ("source,target", {}, "only a header"),
        ("source,target\ncat,", {}, "line 2: the target is empty"),
        ("source,target\nYes, please,Oui", {}, "line 2 has 3 cells"),
        ("a" * 251 + ",b", {}, "too long"),
        ("%PDF-1.7 a,b", {}, "a document"),
        (b"\x89PNG\r\n\x1a\n\0\0,", {}, "as text"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", {}, "old xls"),
        ("a\ud83d,b", {}, "half of a character"),
        ("a," * 1_001, {}, "1,000 columns"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_refusals_name_the_cause(content, options, message):
    with pytest.raises(Refusal, match=message):
        read_pairs(content, **options)


def test_limits_are_exact(monkeypatch):
    monkeypatch.setattr(limits, "MAX_PAIRS", 3)
    monkeypatch.setattr(limits, "MAX_VOCABULARY", 2)
    assert len(pairs_of("source,target\n" + "ab,cd\n" * 3)) == 3
    with pytest.raises(Refusal, match="limit is 3 pairs"):
        read_pairs("ab,cd\n" * 4)
    with pytest.raises(Refusal, match="more than 2 different characters"):
        read_pairs("ab,cde")


def test_files(tmp_path):
    file = tmp_path / "animals.csv"
    with pytest.raises(Refusal, match=r"Could not read .*animals\.csv"):
        read_pairs_file(file)
    with pytest.raises(Refusal, match="folder"):
        read_pairs_file(tmp_path)
    file.write_bytes(b"cat,chat")
    pairs = read_pairs_file(file, columns=("2", "1"))
    assert (pairs.name, pairs.sources, pairs.columns) == ("animals.csv", ["chat"], (1, 0))
    with file.open("ab") as stream:
        stream.truncate(limits.MAX_BYTES + 1)
    with pytest.raises(Refusal, match="25 MB"):
        read_pairs_file(file)


def test_importing_loads_no_heavy_library():
    heavy = "{'openpyxl', 'chardet', 'babel', 'pandas', 'tensorflow', 'gradio'}"
    code = f"import sys; sys.path = {sys.path!r}; import s2s.pairs; assert not {heavy} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


cells = st.text('bcé한 ,;"\n', min_size=1, max_size=8).filter(str.strip)


@given(st.lists(st.tuples(cells, cells), min_size=1, max_size=6), st.sampled_from(",;\t"))
def test_what_a_spreadsheet_writes_is_read_back(rows, delimiter):
    stream = io.StringIO()
    csv.writer(stream, delimiter=delimiter).writerows([("source", "target"), *rows])
    assert pairs_of(stream.getvalue().encode()) == [tuple(map(normalise, row)) for row in rows]


@given(
    st.text(st.characters(codec="utf-8", exclude_characters='\0\t\r\n"\ufeff'), min_size=1).filter(str.strip)
)
def test_valid_utf8_is_always_read_as_utf8(text):
    assert pairs_of(f"{text}\tb".encode(), separator="tab", header=False) == [(normalise(text), "b")]


@given(st.lists(st.text("qa1 ,;\t", max_size=7), max_size=8))
def test_every_row_is_a_pair_or_is_listed(lines):
    with suppress(Refusal):
        pairs = read_pairs("\n".join(lines), separator="comma")
        assert len(pairs.sources) + len(pairs.left_out) == sum(bool(line.strip(" ,\t")) for line in lines)


@given(
    st.binary(max_size=40) | st.text('qa1 ,;\t"\n→[]{}:#|_', max_size=40),
    st.sampled_from([None, True, False]),
)
def test_any_input_is_read_or_refused(content, header):
    with suppress(Refusal):
        assert describe(read_pairs(content, header=header)).source.shortest > 0
