"""The model's density and gradient as machine code, in the form that nutpie samples.

nutpie's own `compile_pymc_model` fixes the number of parameters, and builds C entry points that no
cache keeps. One function that Python calls serves every subset, and is read back from disk.
"""

import ctypes
import threading
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import pytensor
from nutpie.compiled_pyfunc import from_pyfunc
from nutpie.sample import CompiledModel
from pytensor.compile import get_mode
from pytensor.graph import rewrite_graph

from kinreg import Design
from kinreg.mcmc import Whitening
from kinreg_pymc.model import Structure, build, translate, variables

_compiling = threading.Lock()


def compiled_for(design: Design, whitening: Whitening) -> CompiledModel:
    """The compiled model, holding this design."""
    structure, data = translate(design, whitening)
    with _compiling:
        function, names = _compile(structure)
    arrays = [np.array(data[name], order="C") for name in names]  # one signature for Numba
    spans = variables(whitening)

    def density(z: np.ndarray) -> tuple[float, np.ndarray]:
        value, *gradients = function(*[z[span] for span in spans], *arrays)
        return float(value), np.concatenate(gradients)

    def for_one_chain() -> Callable[[np.ndarray], tuple[float, np.ndarray]]:
        # Python would otherwise make and free its record of nutpie's thread at every call, which
        # costs more than a small model's density. One claim that is never given back keeps it.
        ctypes.pythonapi.PyGILState_Ensure()
        return density

    def start(seed: int) -> np.ndarray:
        return np.random.default_rng(seed).uniform(-1, 1, whitening.size)

    density(start(0))  # Numba compiles it here, where Ctrl-C can stop it
    return from_pyfunc(
        whitening.size,
        make_logp_fn=for_one_chain,
        make_expand_fn=lambda *_: lambda z: {"z": z},
        expanded_dtypes=[np.dtype(float)],
        expanded_shapes=[(whitening.size,)],
        expanded_names=["z"],
        make_initial_point_fn=start,
    )


@cache
def _compile(structure: Structure) -> tuple[Callable[..., tuple[np.ndarray, ...]], list[str]]:
    """A Numba function of the variables and some of the data, and the names of those data."""
    with pytensor.config.change_flags(cxx=""):  # or it tries out C compilers and BLAS libraries
        model = build(structure)
        density: Any = rewrite_graph(model.logp(), include=["canonicalize", "stabilize"])
        gradients: Any = pytensor.grad(density, model.value_vars)
        mode = get_mode("NUMBA").including("local_remove_all_assert")  # of the data's shapes
        compiled = pytensor.function(model.value_vars, [density, *gradients], mode=mode)
    function = compiled.vm.jit_fn
    function.targetoptions["nogil"] = True  # the chains are threads
    return function, [each.name for each in compiled.maker.fgraph.inputs[len(model.value_vars) :]]
