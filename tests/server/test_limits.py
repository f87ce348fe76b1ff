import pytest

from benchmarks.server import ROOT
from s2s.server.limits import Limits
from s2s.workers import machine

BY_THE_MACHINE = ("workers", "job_megabytes")


def test_the_manual_states_every_limit():
    page = (ROOT / "docs" / "limits.md").read_text("utf-8")
    for name, value in vars(Limits()).items():
        assert f"| `S2S_{name.upper()}` | " + ("" if name in BY_THE_MACHINE else f"{value:,.0f} |") in page


@pytest.mark.parametrize(
    ("membership", "files", "expected"),
    [
        ("0::/", {"memory.max": "max"}, (8, 2000)),
        ("0::/", {"memory.max": 4 * 10**9}, (2, 1000)),
        ("0::/a/b", {"a/memory.max": 2 * 10**9, "a/b/memory.max": "max"}, (1, 500)),
        ("4:memory:/docker/id\n0::/", {"memory/memory.limit_in_bytes": 6 * 10**9}, (3, 1500)),
        ("4:memory:/", {"memory/memory.limit_in_bytes": 2**63 - 4096}, (8, 2000)),
    ],
)
def test_a_containers_memory_counts(tmp_path, monkeypatch, membership, files, expected):
    for name, content in (files | {"membership": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{content}\n")
    monkeypatch.setattr(machine, "CGROUPS", tmp_path)
    monkeypatch.setattr(machine, "MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(machine, "cores", lambda: 64)
    monkeypatch.setattr(machine, "megabytes", lambda: 256_000)
    assert (Limits().workers, Limits().job_megabytes) == expected
