"""Compile a plain Python function with Numba, once for each installation."""

import hashlib
import inspect
from collections.abc import Callable
from functools import cache
from types import ModuleType
from typing import Any


@cache
def with_numba(
    function: Callable[..., Any], *modules: ModuleType
) -> Callable[..., Any]:
    """`function` as machine code, which releases the GIL and divides as NumPy does.

    It may call the functions of its own module and of `modules`, which stay plain Python
    for everyone else. The code is kept on disk. Numba would notice a change to one file
    only, so the key to its cache is given a digest of them all.
    """
    import numba
    from numba.extending import register_jitable

    digest = hashlib.sha256()
    for module in (inspect.getmodule(function), *modules):
        assert module is not None
        digest.update(inspect.getsource(module).encode())
        for _, helper in inspect.getmembers(module, inspect.isfunction):
            if helper.__module__ == module.__name__:
                register_jitable(error_model="numpy")(helper)
    stamp = digest.hexdigest()

    def call(*arguments: Any) -> Any:
        assert stamp  # what a closure holds is part of the key
        return function(*arguments)

    return numba.njit(call, cache=True, nogil=True, error_model="numpy")
