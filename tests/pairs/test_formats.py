"""JSON, archives and parallel files."""

import gzip
import json
import zipfile
from contextlib import suppress
from io import BytesIO

import pytest
from hypothesis import given
from hypothesis import strategies as st

from s2s.errors import Refusal
from s2s.pairs import LeftOut, limits, pack_parallel, read_pairs, read_pairs_file

ANIMALS = [("cat", "chat"), ("dog", "chien")]
TSV = b"cat\tchat\ndog\tchien\n"


def listed(pairs):
    return list(zip(pairs.sources, pairs.targets, strict=True))


def zipped(files, method=zipfile.ZIP_DEFLATED):
    stream = BytesIO()
    with zipfile.ZipFile(stream, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return stream.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        '["cat", "chat"]\r\n\r\n["dog", "chien"]',
        '[["source", "target"], ["cat", "chat"], ["dog", "chien"]]',
        '[{"id": 1, "output": "chat", "input": "cat"}, {"input": "dog", "output": "chien", "id": 2}]',
        '{"version": 1, "data": [{"a": "cat", "b": "chat"}, {"a": "dog", "b": "chien"}]}',
        '```json\r// animals\r["cat", "chat"]\r["dog", "chien"]\r```',
        '{"fr": "mer"}\n{"en": "cat", "fr": "chat"}\n{"en": "dog", "fr": "chien"}',
        '{"cat": "chat", "dog": "chien"}',
        '{"cat": ["chat"], "dog": ["chien"]}',
        '{"en": ["cat", "dog"], "fr": ["chat", "chien"]}',
        '{"beast": {"0": "cat", "1": "dog"}, "bête": {"0": "chat", "1": "chien"}}',
        '{"7": {"en": "cat", "fr": "chat"}, "8": {"en": "dog", "fr": "chien"}}',
    ],
)
def test_shapes_of_json(text):
    assert listed(read_pairs(text.encode("utf-16"))) == ANIMALS


def test_json_values_stay_as_typed_and_a_missing_one_is_listed():
    pairs = read_pairs('{"x": 1.50, "y": true}\n\n{"x": "a", "y": null}\n{"y": "b"}')
    assert listed(pairs) == [("1.50", "true")]
    assert pairs.left_out == [LeftOut(3, "the target is empty"), LeftOut(4, "the source is empty")]
    assert read_pairs('{"read": "red", "read": "reed"}').targets == ["red", "reed"]


def test_a_json_list_is_one_text_or_several_answers():
    text = '{"source": ["the", "cat"], "target": ["chat", "minou"]}\n{}'
    assert listed(read_pairs(text)) == [("the cat", "chat minou")]
    assert "--answer-separator" in read_pairs(text).notes[0]
    assert listed(read_pairs(text, answer_separator="|")) == [("the cat", "chat"), ("the cat", "minou")]


@pytest.mark.parametrize("text", ["[2, 1]\t[1, 2]", '["b", "a"] -> ["a", "b"]', "[noise] yes,oui", "{a},b"])
def test_cells_in_brackets_are_not_json(text):
    assert read_pairs(text).reading.separator


json_values = st.recursive(
    st.none() | st.integers(0, 9) | st.sampled_from(["", "cat", "en"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["en", "fr", "0", "k"]), inner, max_size=3)
    ),
    max_leaves=8,
)


@given(st.lists(json_values, min_size=1, max_size=3), st.sampled_from([None, True, False]))
def test_any_json_is_read_or_refused(values, header):
    with suppress(Refusal):
        pairs = read_pairs("\n".join(map(json.dumps, values)), header=header)
        assert all(pairs.sources + pairs.targets)


@pytest.mark.parametrize(
    "content",
    [
        gzip.compress(TSV),
        zipped({"fra/": b"", "fra/fra.txt": TSV, "_about.txt": b"a,b", "__MACOSX/._fra.txt": b"\0"}),
        zipped({"pairs.gz": gzip.compress(TSV)}),
        pack_parallel(b"cat\ndog\n\n\n", gzip.compress(b"chat\r\nchien")),
    ],
    ids=["gzip", "zip", "gzip in zip", "parallel"],
)
def test_archives_are_known_by_content(content):
    assert listed(read_pairs(content, "upload")) == ANIMALS


def test_a_packed_corpus_is_an_ordinary_zip():
    archive = zipfile.ZipFile(BytesIO(pack_parallel(b"cat", b"chat")))
    assert [archive.read(name) for name in archive.namelist()] == [b"cat", b"chat"]


def test_parallel_files_go_line_by_line(tmp_path):
    paths = tmp_path / "a.en", tmp_path / "a.fr.gz"
    paths[0].write_bytes('source\n\nyes,\t"sir"\none\rtwo\u2028three\nend\n'.encode())
    paths[1].write_bytes(gzip.compress(b"target\nperdu\noui\nun\n\n"))
    pairs = read_pairs_file(paths)
    assert listed(pairs) == [("source", "target"), ('yes, "sir"', "oui"), ("one two three", "un")]
    assert pairs.left_out == [LeftOut(2, "the source is empty"), LeftOut(5, "the target is empty")]
    assert pairs.name == "a.en and a.fr.gz"
    assert read_pairs_file(paths, header=True).sources == pairs.sources[1:]
    packed = pack_parallel(*(path.read_bytes() for path in paths))
    assert listed(read_pairs(packed, **pairs.reading._asdict())) == listed(pairs)

    paths[0].write_text("one\ntwo")
    with pytest.raises(Refusal, match=r"a\.en has 2 lines and a\.fr\.gz has 4"):
        read_pairs_file(paths)
    with pytest.raises(Refusal, match="or of two"):
        read_pairs_file([*paths, paths[0]])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"a": "b", "c": "d"}\n{"a": "b", "c"', "Line 2 .* not valid JSON"),
        ('[\n["a", "b"],\n["c", "d"],\n]', "not valid JSON"),
        ("[('a', 'b'),\n('c', 'd')]", "not valid JSON"),
        ('{"train": [["a", "b"]], "test": [["c", "d"]]}', "no single list"),
        ('["a\\ud83d", "b"]', "half of a character"),
        ('["one, two", "three", "four"]', "two filled cells"),
        ("[" * 100_000, "nested too deeply"),
        (gzip.compress(TSV)[:-9], "damaged"),
        (zipped({"train.tsv": TSV, "test.tsv": TSV}), "holds 2 files"),
        (zipped({"pairs.tsv": TSV}, zipfile.ZIP_BZIP2), "unusual way"),
        (pack_parallel(TSV, TSV), "whole pairs"),
        (pack_parallel(pack_parallel(b"a", b"b"), b"c"), "give it alone"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "archive",
)
def test_refusals_name_the_cause(content, message):
    with pytest.raises(Refusal, match=message):
        read_pairs(content)


@pytest.mark.parametrize(
    "pack",
    [gzip.compress, lambda text: zipped({"a": text}), lambda text: pack_parallel(b"a", gzip.compress(text))],
)
def test_unpacking_stops_at_the_size_limit(pack, monkeypatch):
    content = pack(TSV * 1_000)
    monkeypatch.setattr(limits, "MAX_BYTES", 1_000)
    with pytest.raises(Refusal, match="unpacked, is larger"):
        read_pairs(content)
