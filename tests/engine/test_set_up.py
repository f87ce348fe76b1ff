"""Loading the engine on a machine that was set up for something else."""

import json
import os
import platform
import subprocess
import sys

import pytest

import s2s
from s2s.engine import xla_flags

TRAIN = "s2s.train(epochs=1, examples=100, dropout=0.1).history[-1]['val_loss']"


def test_keras_json_and_an_unknown_xla_flag_change_no_number(tmp_path, monkeypatch):
    settings = {"floatx": "float64", "epsilon": 0.1, "backend": "jax", "nnx_enabled": True, "x64_mode": "off"}
    (tmp_path / "keras.json").write_text(json.dumps(settings))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    ours = {name: value for name, value in os.environ.items() if not name.startswith("KERAS_")}
    result = subprocess.run(
        [sys.executable, "-c", f"import s2s; print({TRAIN})"],
        env=ours | {"KERAS_HOME": str(tmp_path), "XLA_FLAGS": "--xla_of_another_build=1"},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    assert float(result.stdout) == eval(TRAIN, {"s2s": s2s})
    assert "set this process's Keras" in result.stderr
    assert "failed here: --xla_of_another_build=1\n" in result.stderr

    monkeypatch.setattr(xla_flags, "_PROBE", "raise SystemExit(1)")  # so only the record can answer
    with pytest.warns(match="xla_of_another_build"):
        assert xla_flags.usable("--xla_of_another_build=1") == " ".join(xla_flags.WANTED)


@pytest.fixture
def probe(tmp_path, monkeypatch):
    monkeypatch.setattr(xla_flags, "user_cache_path", lambda *_, **__: tmp_path)
    return lambda script: monkeypatch.setattr(xla_flags, "_PROBE", script)


def test_a_value_that_xla_rejects_without_naming_it_costs_only_that_flag(probe):
    probe("import os, sys; 'scheduler' in os.environ['XLA_FLAGS'] and sys.exit('Flag parsing failed.')")
    with pytest.warns(match="xla_cpu_scheduler_type"):
        flags = xla_flags.usable('--xla_dump_to="a b"')
    kept = [flag for flag in xla_flags.WANTED if "scheduler" not in flag]
    assert flags == " ".join([*kept, '--xla_dump_to="a b"'])


def test_a_probe_that_dies_of_something_else_is_tried_again_at_the_next_start(probe):
    probe("raise MemoryError")
    with pytest.warns(match="Going on without"):
        assert xla_flags.usable("") == ""
    probe("")
    assert xla_flags.usable("") == " ".join(xla_flags.WANTED)


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc's heap is tuned")
def test_a_large_buffer_is_not_faulted_in_again_at_every_step():
    import resource

    import s2s.engine  # noqa: F401

    def faults():
        before = resource.getrusage(resource.RUSAGE_THREAD).ru_minflt
        bytearray(40 << 20)
        return resource.getrusage(resource.RUSAGE_THREAD).ru_minflt - before

    assert min(faults() for _ in range(3)) < 10
