"""Settings for a process that is all ours."""

import atexit
import gc

THREAD_LIMITS = ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


def collect_garbage_seldom() -> None:
    """Numba and a corpus are a great many long-lived objects.

    Searching them for cycles, now and then and again at exit, would stop every thread for over half
    a second in all.
    """
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
