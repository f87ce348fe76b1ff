"""A real Dask scheduler and two workers, on loopback."""

import asyncio
import os
import shutil
import socket
import subprocess
import sys
from contextlib import closing

import distributed
import psutil
import pytest

import s2s
from benchmarks.server import ROOT, free_port
from s2s import Refusal
from s2s.cli import main
from s2s.runs import own_code
from s2s.runs.defaults import resolve
from s2s.server.cluster import Cluster, Remote, needs_tls
from s2s.server.lab import Lab
from s2s.server.limits import Limits
from s2s.server.scheduler import Job
from s2s.workers.process import Died
from tests.server.conftest import wait_for

TASK = ROOT / "examples" / "run_lengths.py"
SMALL = {"hidden": 8, "epochs": 1}


@pytest.fixture
def address(tmp_path):
    address, started = f"tcp://127.0.0.1:{(port := free_port())}", []
    worker = ("worker", address, "--nthreads", "1", "--no-nanny", "--local-directory", "workers")
    loopback = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
    for arguments in (("scheduler", "--port", str(port)), worker, worker):
        command = [sys.executable, "-m", "dask", *arguments, *loopback]
        started.append(subprocess.Popen(command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(ROOT)}))
    yield address
    for process in started:
        process.kill()
        process.wait()


@pytest.mark.usefixtures("registries_as_they_were")
def test_a_class_finishes_on_a_cluster_that_loses_a_worker_with_the_weights_of_local_runs(
    address, words_file, tmp_path, monkeypatch
):
    monkeypatch.setenv(own_code.VARIABLE, "")
    monkeypatch.setattr("s2s.server.cluster.PATIENCE", 60)
    own_code.offer([], [copy := shutil.copy(TASK, tmp_path)])
    os.remove(copy)  # as on another machine
    with (
        closing(Cluster(address, Limits())) as cluster,
        closing(Lab(tmp_path / "home", Limits(), cluster=cluster)) as lab,
    ):
        wait_for(lambda: sum(worker.ready for worker in lab.pool.workers) == 2)
        pids = cluster.client.run(os.getpid)
        entries = [
            lab.start(f"student {seed}", [resolve({"seed": seed, "epochs": 8})])[0] for seed in (1, 2, 3)
        ]
        wait_for(lambda: all(entry.run for entry in entries))
        for process in psutil.Process(pids[doomed := min(pids)]).children():
            process.suspend()  # so that it is sure to die with a slice in hand
        wait_for(lambda: cluster.client.processing()[doomed])
        assert not all(entry.ended for entry in entries)
        psutil.Process(pids[doomed]).kill()
        process.kill()

        file = lab.pairs_file("own", lab.store.keep_file("own", words_file.read_bytes()), "words.csv", {})
        on_pairs = s2s.train(words_file, **SMALL).run
        entries += lab.start("own", [on_pairs.settings], file, on_pairs.facts)
        entries += lab.start("own", [resolve(SMALL | {"task": TASK.name, "examples": 200})])
        wait_for(lambda: not any(entry.busy for entry in entries) and lab.pool.trainers == 1)
        assert [(entry.note, entry.run.ending) for entry in entries] == [("", "finished")] * 5
        for entry in entries[:4]:
            local = on_pairs if entry.pairs else s2s.train(seed=entry.settings.seed, epochs=8).run
            weights = lab.store.whole(entry).weights
            assert all((local.weights[name] == array).all() for name, array in weights.items())
        assert asyncio.run(lab.questions.check_pairs("own", on_pairs, file)).path == file.path
        (sent,) = tmp_path.glob(f"workers/**/{file.path.name}")
        assert sent.read_bytes() == words_file.read_bytes()

        lab.pool.close()
        assert not sent.exists()
        cluster.lab = cluster.lab._replace(source="of another version")
        with pytest.raises(Died, match="another version"):
            Remote(cluster, max(pids)).start(Job("", "os:getpid", ()))


@pytest.mark.parametrize(
    ("given", "why"),
    [
        ("tcp://192.0.2.1:8786", "needs TLS"),
        ("cluster.invalid:8786", "needs TLS"),
        ("tcp://localhost.invalid:8786", "needs TLS"),
        ("tcp://[2001:db8::1]:8786", "needs TLS"),
        ("tcp://0.0.0.0:8786", "needs TLS"),
        ("tcp://cluster.invalid:1@127.0.0.1:8786", "is like tls://"),
        ("ws://cluster.invalid:8786", "is like tls://"),
        ("tls://cluster.invalid", "is like tls://"),
        ("", "is like tls://"),
        ("tls://cluster.invalid:8786", "certificate"),
    ],
)
def test_another_machine_is_refused_without_tls_before_any_connection(given, why, monkeypatch):
    for module, name in ((distributed, "Client"), (socket, "getaddrinfo")):
        monkeypatch.setattr(module, name, lambda *_, **__: pytest.fail("It tried to connect."))
    with pytest.raises(Refusal, match=why):
        Cluster(given, Limits())


def test_the_command_line_gives_that_refusal(monkeypatch, capsys):
    monkeypatch.setattr(distributed, "Client", lambda *_, **__: pytest.fail("It tried to connect."))
    monkeypatch.setattr("signal.signal", lambda *_: None)
    assert main(["serve", "--cluster", "cluster.invalid:8786"]) == 2
    assert "tls://cluster.invalid:8786" in capsys.readouterr().err


def test_this_machine_needs_no_tls():
    assert not any(map(needs_tls, ("localhost:8786", "tcp://127.0.0.1:8786", "tcp://[::1]:8786")))
