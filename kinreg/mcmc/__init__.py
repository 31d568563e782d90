"""For backends that sample: whitening, convergence checks, retries and the bridge to ArviZ."""

from kinreg.mcmc.arviz_adapter import convergence, import_legacy_arviz, to_arviz
from kinreg.mcmc.effects import Effects
from kinreg.mcmc.nuts import Chains, NutsBackend
from kinreg.mcmc.whitening import Whitening

__all__ = [
    "Chains",
    "Effects",
    "NutsBackend",
    "Whitening",
    "convergence",
    "import_legacy_arviz",
    "to_arviz",
]
