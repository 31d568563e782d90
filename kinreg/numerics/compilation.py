"""How kinreg compiles its inner loops."""

import gc
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
import numpy as np
from numba.core.compiler_lock import global_compiler_lock

_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"contract", "reassoc", "nsz"},
    "no_cfunc_wrapper": True,  # less to compile
    # Otherwise a caller runs its callee's own code when fresh, but a copy that was optimised again
    # when cached. The two round differently, and the first run could never be repeated.
    "forceinline": True,
}

helper = numba.njit(**_OPTIONS, no_cpython_wrapper=True)
"""For parts of kernels, which Python never calls. They compile sooner, and may return lanes."""

in_order = numba.njit(fastmath={"contract"}, forceinline=True, no_cfunc_wrapper=True)
"""For helpers of kernels that round by adding a constant, which reordering would cancel."""


def kernel(function: Callable[..., Any]) -> Any:
    """Compile on first use, release the GIL, and keep the machine code on disk.

    Sums may be reordered, so that they vectorise, but infinities and NaN keep their meaning.
    From a read-only install Numba keeps the code in the user's cache folder.
    """
    dispatcher = numba.njit(function, **_OPTIONS)
    with suppress(RuntimeError):  # no folder can be written: compile in every process
        dispatcher.enable_caching()
    compile_signature = dispatcher.compile

    @global_compiler_lock  # or one thread would turn collecting on while another compiles
    def compile_without_collecting(signature: Any) -> Any:
        # The compiler makes so many objects that collecting them took a tenth of its time.
        collecting = gc.isenabled()
        gc.disable()
        try:
            return compile_signature(signature)
        finally:
            if collecting:
                gc.enable()

    dispatcher.compile = compile_without_collecting
    return dispatcher


def read_only(array: np.ndarray) -> np.ndarray:
    """A view that Numba types in one way, whether or not the caller's array can be written."""
    view = array.view()
    view.setflags(write=False)
    return view
