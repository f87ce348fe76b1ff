"""A second thread, for as long as no other program wants the core that it would run on."""

import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import psutil
import tensorflow as tf

LOOK_SECONDS = 0.3  # the system counts idle time in hundredths of a second
ENOUGH_CORES = 1.6  # two threads that share two cores with a third get 1.33


class SpareCore:
    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1)
        self._free, self._looked = True, self._times()

    def both[T](self, first: Callable[[], T], second: Callable[[], T]) -> tuple[T, T]:
        """Side by side or in turn, with the same results."""
        if not self._is_free():
            return first(), second()
        other = self._thread.submit(_on_the_other_device, second)
        return first(), other.result()

    def _is_free(self) -> bool:
        if time.monotonic() - self._looked[0] > LOOK_SECONDS:
            before, self._looked = self._looked, self._times()
            self._free = self._looked[1] - before[1] > ENOUGH_CORES * (self._looked[0] - before[0])
        return self._free and (os.process_cpu_count() or 1) > 1

    @staticmethod
    def _times() -> tuple[float, float]:
        """The clock, and the processor time that this process used or could have had."""
        return time.monotonic(), time.process_time() + psutil.cpu_times().idle


def _on_the_other_device[T](job: Callable[[], T]) -> T:
    """There is only one, if the user's own code had started TensorFlow."""
    with tf.device(tf.config.list_logical_devices("CPU")[-1].name):
        return job()
