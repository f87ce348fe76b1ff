import asyncio
from unittest.mock import Mock

import pytest

from s2s.runs.defaults import resolve
from s2s.server import ahead

PASSED, *WANTED = (resolve({"hidden": size}) for size in (5, 6, 7))


@pytest.mark.parametrize(("trainers", "idle", "compiled"), [(2, True, WANTED), (1, True, []), (2, False, [])])
def test_what_a_visitor_last_looked_at_is_compiled_if_it_delays_nobody(monkeypatch, trainers, idle, compiled):
    monkeypatch.setattr(ahead, "SETTLED_SECONDS", 0)
    jobs = []
    pool = Mock(trainers=trainers, idle=idle, submit=jobs.append)
    pool.holds = lambda shape: any(job.shape == shape for job in jobs)

    async def look(compiler):
        compiler.expect("visitor", [PASSED])
        compiler.expect("visitor", WANTED)
        await asyncio.wait(asyncio.all_tasks() - {asyncio.current_task()})

    asyncio.run(look(ahead.Ahead(pool)))
    assert [job.arguments[0] for job in jobs] == compiled
