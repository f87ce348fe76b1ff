"""A course folder's mistakes are named at launch."""

import re

import pytest

from s2s import Refusal
from s2s.server import course

SOUND = '''# Lines are counted through comments and long values.
title = "Sorting"
about = """
task = "not this one"
"""
task = "sort"
test_lengths = [
  8,
]
rank_by = "steps"

[limits]
steps = 500
'''


def folder_with(tmp_path, name, text):
    (path := tmp_path / name).parent.mkdir(exist_ok=True)
    path.write_text(text)
    return str(tmp_path)


@pytest.mark.parametrize(
    ("old", "new", "line", "why"),
    [
        ('task = "sort"', 'task = "srot"', 6, "must be one of"),
        ('task = "sort"', 'task = "pairs"', 6, "makes its own examples"),
        ('task = "sort"', "task = sort", 6, "Invalid value"),
        ('task = "sort"', "", 1, "task is missing"),
        ('task = "sort"', 'task = "dates"', 7, "no length"),
        ("  8,", "  1,", 7, "too few"),
        ("rank_by", "rankby", 10, "try rank_by"),
        ('"steps"', "3", 10, "must be one of"),
        ("steps = 500", "step = 500", 13, "try steps"),
        ("steps = 500", "steps = 0.5", 13, "whole number"),
        ("steps = 500", 'steps = """', 13, "Unterminated"),
        ("[limits]\nsteps", "limits", 12, "table"),
    ],
)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_mistake_in_a_challenge_is_named_by_file_and_line(tmp_path, old, new, line, why, ending):
    folder = folder_with(tmp_path, "challenges/mine.toml", SOUND.replace(old, new).replace("\n", ending))
    with pytest.raises(Refusal, match=rf"mine\.toml, line {line}: .*{why}"):
        course.load(folder)


@pytest.mark.parametrize(
    ("name", "text", "why"),
    [
        (
            "tasks/broken.py",
            "def solve(source):\n    return source\ndef sample(r, n):\n    return 1 / 0",
            "broken.py, line 4",
        ),
        ("models/broken.py", "import keras\ndef build(:", "broken.py, line 2"),
        ("data/few.tsv", "a\tb\n", "few.tsv: "),
        ("tasks/notes.txt", "", "only .py files"),
        ("challenge/mine.toml", SOUND, "rename it to challenges"),
        ("mine.toml", SOUND, "offers nothing"),
    ],
)
def test_other_mistakes_name_their_file(tmp_path, name, text, why):
    with pytest.raises(Refusal, match=re.escape(why)):
        course.load(folder_with(tmp_path, name, text))


def test_a_row_that_is_left_out_is_named_and_the_rest_are_offered(tmp_path, words_file):
    lines = words_file.read_text().splitlines()
    folder_with(tmp_path, "challenges/mine.toml", SOUND)
    folder_with(tmp_path, "lines/words.txt", "\n".join(lines))
    loaded = course.load(
        folder_with(tmp_path, "data/words.csv", "\n".join([*lines[:9], "alone,", *lines[9:]]))
    )
    assert re.fullmatch(r".*words\.csv: Line 10 was left out.*", *loaded.warnings)
    assert loaded.data["words.csv"].rows == len(lines) - 1
    assert [[*loaded.data_for(task)] for task in ("pairs", "lines")] == [["words.csv"], ["words.txt"]]
    assert [each.limits for each in loaded.challenges.values()] == [{"steps": 500}]
