"""What a visitor finds after the server has been down."""

import asyncio
import sys
import time

import psutil

from benchmarks.server import Server
from benchmarks.visitor import Visitor


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_killed_server_leaves_no_process_and_its_run_comes_back_paused(tmp_path):
    async def interrupt(server):
        async with Visitor(server.url, "0" * 32) as visitor:
            replies = [await anext(stream := visitor.watch("train", {"Slow motion": True}))]
            while not list(tmp_path.glob("visitors/*/*.safetensors")):
                replies.append(await anext(stream))
            assert "Waiting for the workers" in replies[0]
            if sys.platform == "linux":
                assert "tensorflow" not in str(psutil.Process(server.process.pid).memory_maps())
            workers = server.workers()
            server.process.kill()
            wait_for(lambda: all(map(has_ended, workers)))

    async def come_back(server):
        async with Visitor(server.url, "0" * 32) as visitor:
            assert "Paused at epoch" in await visitor.arrive()
            assert "Finished: " in await visitor.do("pause")

    for scenario in (interrupt, come_back):
        with Server(tmp_path, S2S_WORKERS=1) as server:
            asyncio.run(scenario(server))
            workers = server.workers() if scenario is come_back else []
    assert workers and not any(worker.is_running() for worker in workers)
