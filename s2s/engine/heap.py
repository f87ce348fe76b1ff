"""Keeping freed memory for the next step.

Left alone, glibc gives a step's large buffers back to the system, and the next step faults them in again
page by page. That is a quarter of the time of a step at the size that translates.
"""

import ctypes
import platform

M_TRIM_THRESHOLD, M_TOP_PAD, M_MMAP_THRESHOLD = -1, -2, -3  # from malloc.h
KEPT_BYTES, THREAD_HEAP_BYTES = 256 << 20, 64 << 20


def keep() -> None:
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(M_TOP_PAD, THREAD_HEAP_BYTES)  # with less, a thread's heap goes whenever it is empty
        mallopt(M_MMAP_THRESHOLD, KEPT_BYTES)
        mallopt(M_TRIM_THRESHOLD, KEPT_BYTES)
