"""How every compiled loop is built."""

from collections.abc import Callable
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
