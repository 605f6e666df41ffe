"""Run chains side by side. JAX and Numba release the GIL, so threads are enough."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import Event
from typing import Any


def in_threads[T](chain: Callable[..., T], *each: Iterable[Any]) -> list[T]:
    """`map(chain, *each)`, where each call is first given an Event to stop at.

    An error or Ctrl-C sets it, and returns at once. A thread cannot be stopped while JAX
    compiles or runs, and a notebook that waited for it would seem to have hung.
    """
    over, threads = Event(), ThreadPoolExecutor(os.cpu_count())
    try:
        return list(threads.map(partial(chain, over), *each))
    finally:
        over.set()
        threads.shutdown(wait=False, cancel_futures=True)
