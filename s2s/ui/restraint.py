"""How many times longer than usual pages must rest, for drawing to leave the processor to training."""

import time

SHARE = 0.25  # of one core, for the thread that draws
MOST = 5.0
LOOK_SECONDS = 0.5


class Restraint:
    def __init__(self) -> None:
        self._factor, self._looked, self._used = 1.0, time.monotonic(), 0.0

    def factor(self) -> float:
        """To be called from the thread that draws."""
        if (passed := time.monotonic() - self._looked) > LOOK_SECONDS:
            load = (time.thread_time() - self._used) / passed
            self._factor = max(1, min(MOST, self._factor * load / SHARE))
            self._looked, self._used = time.monotonic(), time.thread_time()
        return self._factor
