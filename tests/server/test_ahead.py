import asyncio

from s2s.runs.defaults import resolve
from s2s.server.training import shape_of
from tests.server.conftest import wait_for


def test_only_what_a_visitor_last_looked_at_is_compiled_ahead(lab):
    passed, *wanted = (resolve({"model": "one-way", "cell": "rnn", "hidden": size}) for size in (5, 6, 7))

    def held(settings):
        return lab.pool.holds(shape_of(settings, None))

    async def look():
        while not all(map(held, wanted)):
            lab.ahead.expect("visitor", [passed])
            lab.ahead.expect("visitor", wanted)
            await asyncio.sleep(0.5)

    lab.pool.open()
    asyncio.run(asyncio.wait_for(look(), 300))
    wait_for(lambda: lab.pool.idle)
    assert not held(passed)
