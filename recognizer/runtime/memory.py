"""Sparing the time that goes into giving memory back."""

import atexit
import gc

_OBJECTS_BETWEEN_COLLECTIONS = 100_000
_LARGEST_REUSED_BYTES = 30 << 20


def collect_garbage_seldom() -> None:
    """For a process that is all ours. Numba and a corpus are a great many long-lived objects.

    Searching them for cycles, now and then and again at exit, would stop every thread for over half
    a second in all.
    """
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)


def reuse_large_blocks() -> None:
    """Or else glibc unmaps each batch's arrays, and the next batch faults all their pages in again.

    Freeing one large block raises its thresholds for that (see mallopt(3)). No page is touched.
    """
    bytes(_LARGEST_REUSED_BYTES)
