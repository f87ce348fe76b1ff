"""Workers that hang, swell, run too long or grow old. These load no TensorFlow, so they start at once."""

import psutil
import pytest

from s2s import Refusal
from s2s.server import pool as pool_module
from s2s.server import watchdog
from s2s.server.limits import Limits
from s2s.server.pool import Pool
from s2s.server.scheduler import Job
from tests.server.conftest import wait_for


@pytest.fixture
def start():
    pools = []

    def started(**limits):
        pools.append(pool := Pool(Limits(workers=1, **limits), Job("", "builtins:bool", ())))
        pool.open()
        wait_for(lambda: pool.idle)
        return pool

    yield started
    pools[0].close()


def endless():
    return Job("greedy", "builtins:sum", (range(10**15),), advice="count less")


def pid(pool):
    return pool.submit(Job("other", "os:getpid", ())).future.result(60)


def test_a_job_that_keeps_killing_workers_ends_alone(start):
    pool = start()
    deadly = pool.submit(Job("unlucky", "os:_exit", (1,)))
    assert pid(pool)
    with pytest.raises(Refusal, match="ended its worker 3 times"):
        deadly.future.result(60)


def test_a_hung_worker_is_replaced_and_its_job_is_done(start, monkeypatch):
    pool = start()
    monkeypatch.setattr(watchdog, "HUNG_SECONDS", 1)
    psutil.Process(hung := pid(pool)).suspend()
    assert pid(pool) != hung and not psutil.pid_exists(hung)


def test_a_turn_that_takes_too_long_is_ended_once(start):
    pool = start(turn_seconds=0.2)
    with pytest.raises(Refusal, match=r"over 0\.2 s, the most on this server: count less"):
        (job := pool.submit(endless())).future.result(60)
    assert job.deaths == 1 and pid(pool)


def test_a_job_that_takes_too_much_memory_is_ended(start):
    pool = start(job_megabytes=50)
    swelling = "held = b'x' * 10**8; __import__('time').sleep(20)"
    with pytest.raises(Refusal, match="over 50 MB of memory"):
        pool.submit(Job("greedy", "builtins:exec", (swelling,))).future.result(60)
    assert pid(pool)


def test_a_turn_that_nobody_waits_for_is_ended(start, monkeypatch):
    pool = start(turn_seconds=1000)
    monkeypatch.setattr(watchdog, "ABANDONED_SECONDS", 0.1)
    job = pool.submit(endless())
    wait_for(lambda: pool.workers[0].job is job)
    job.future.cancel()
    assert pid(pool)


@pytest.mark.parametrize(("megabytes", "replaced"), [(1, True), (1000, False)])
def test_a_worker_that_has_grown_is_replaced_between_jobs(start, monkeypatch, megabytes, replaced):
    monkeypatch.setattr(pool_module, "LEAST_WORK_BEFORE_RECYCLING", 0)
    pool = start(worker_megabytes=megabytes)
    assert (pid(pool) != pid(pool)) == replaced
