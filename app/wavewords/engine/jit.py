"""How every compiled loop is built."""

import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any, TypeVar, cast

import numba

Loop = TypeVar("Loop", bound=Callable[..., Any])


def kernel(**options: Any) -> Callable[[Loop], Loop]:
    """Compiles a loop that frees the GIL. numba's own `parallel` can abort under concurrent calls."""

    def compile_loop(loop: Loop) -> Loop:
        try:
            return cast(Loop, numba.njit(nogil=True, cache=True, error_model="numpy", **options)(loop))
        except RuntimeError:  # no cache folder is writable, as on a read-only root
            return cast(Loop, numba.njit(nogil=True, error_model="numpy", **options)(loop))

    return compile_loop


def start_without_blas() -> None:
    """For a process of our own. numba imports scipy.linalg just to see whether it could, which costs a
    server a fifth of its memory and start-up, and no kernel here calls BLAS.
    """
    name = "scipy.linalg.cython_blas"
    if name not in sys.modules:
        sys.modules[name] = None  # type: ignore[assignment]  # Python's way to make an import fail
        try:
            import_module("numba.np.arraymath")
        finally:
            del sys.modules[name]
