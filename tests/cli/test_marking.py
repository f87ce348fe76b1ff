"""`s2s evaluate` on several runs."""

import csv
import io
import random
from unittest.mock import Mock

import s2s
from s2s.cli import main, marking
from s2s.workers.process import Died, Process


def test_each_file_gets_a_row_whatever_is_wrong_with_the_others(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng, work = random.Random(0), tmp_path / "work"
    work.mkdir()
    runs = {
        "=good": "reverse/teacher-forced",
        "poor": "reverse/one-way",
        "other-task": "logic/teacher-forced",
    }
    for name, id in runs.items():
        s2s.load(id).save(work / f"{name}.safetensors")
    (work / "cut.safetensors").write_bytes((work / "poor.safetensors").read_bytes()[:-50])
    sources = sorted({f"{rng.randrange(10**5):05}" for _ in range(300)})
    (tmp_path / "secret.tsv").write_text("".join(f"{each}\t{each[::-1]}\n" for each in sources))

    monkeypatch.chdir(work)
    assert main(["evaluate", "*.safetensors", "absent", "--data", "../secret.tsv", "--csv"]) == 0
    rows = {row["file"]: row for row in csv.DictReader(io.StringIO(capsys.readouterr().out))}
    assert len(rows) == 5
    for name, why in {
        "cut.safetensors": "cut short",
        "other-task.safetensors": "operator",
        "absent": "no file",
    }.items():
        assert rows[name]["exact_match"] == "" and why in rows[name]["error"]
    for name, row in (("=good", rows["'=good.safetensors"]), ("poor", rows["poor.safetensors"])):
        model = s2s.load(runs[name])
        unseen = [" ".join(each) for each in sources if " ".join(each) not in model.data.sources]
        right = sum(
            answer == source[::-1] for source, answer in zip(unseen, model.predict(unseen), strict=True)
        )
        assert (int(row["inputs"]), row["error"]) == (len(unseen), "") and len(unseen) < len(sources)
        assert float(row["exact_match"]) == round(right / len(unseen), 6)

    assert main(["evaluate", ".", "--data", "../secret.tsv"]) == 0
    alone = capsys.readouterr().out
    assert len(alone.splitlines()) == 1 + 4
    monkeypatch.setenv("S2S_WORKERS", "2")
    monkeypatch.setattr(marking, "WORTH_A_HELPER", 2)
    answered, call = [], Process.call
    for helper in (lambda *asked: answered.append(call(*asked)) or answered[-1], Mock(side_effect=Died)):
        monkeypatch.setattr(Process, "call", helper)
        assert main(["evaluate", ".", "--data", "../secret.tsv"]) == 0
        assert capsys.readouterr().out == alone
    assert isinstance(answered[0], dict)
    for mistake in (["--data", "absent.tsv"], []):
        assert main(["evaluate", ".", "--csv", *mistake]) == 2
        assert not capsys.readouterr().out
