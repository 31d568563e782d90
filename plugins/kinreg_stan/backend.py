"""Sampling through cmdstanpy."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from kinreg import Design, KinregError, available_cores
from kinreg.mcmc import Chains, NutsBackend, Whitening
from kinreg_stan.data import stan_data
from kinreg_stan.installation import find_cmdstan

_LARGEST_DENSE_METRIC = 100
"""With more effects than this, warm-up is too short to learn their correlations."""


class Stan(NutsBackend):
    """Stan's No-U-Turn sampler, through CmdStan."""

    name = "stan"
    families = ("logistic", "multinomial", "probit", "ordinal", "beta")
    family_packages = ("kinreg", "kinreg_multinomial", "kinreg_families")
    features = ("groups", "smooths", "possible_rows", "weights", "probabilistic_labels")
    citations = (
        "Carpenter et al. 2017, Journal of Statistical Software, 76(1)",
        "Hoffman & Gelman 2014, Journal of Machine Learning Research, 15, 1593",
    )

    cmdstan: Path | None = None
    """CmdStan's folder. By default: CMDSTAN, then ~/.cmdstan, then this Python's environment."""

    def run(self, design: Design, whitening: Whitening, seed: int) -> Chains:
        from kinreg_stan.compilation import executable

        try:
            from cmdstanpy import CmdStanModel
        except ImportError as error:
            raise KinregError(
                f'The stan backend needs cmdstanpy ({error}): pip install "kinreg[stan]".'
            ) from error

        program = executable(find_cmdstan(self.cmdstan))
        dense = len(whitening.effects.pull) <= _LARGEST_DENSE_METRIC
        with TemporaryDirectory(prefix="kinreg-") as scratch, _quiet():
            try:
                result = CmdStanModel(exe_file=program).sample(
                    stan_data(design, whitening),
                    chains=self.chains,
                    parallel_chains=min(self.chains, available_cores()),
                    force_one_process_per_chain=True,
                    iter_warmup=self.warmup,
                    iter_sampling=self.draws,
                    adapt_delta=self.target_accept,
                    metric="dense_e" if dense else "diag_e",
                    seed=seed,
                    output_dir=scratch,
                    show_progress=False,
                )
            except (RuntimeError, OSError) as error:
                raise KinregError(
                    f"CmdStan failed. If it cannot start, delete {program} to have it rebuilt. "
                    f"It said:\n{str(error)[:1000]}"
                ) from error
            sampler = result.method_variables()
            z = result.draws()[:, :, [name.startswith("z[") for name in result.column_names]]
        statistics = {
            "diverging": sampler["divergent__"].T.astype(bool),
            "energy": sampler["energy__"].T,
            "n_steps": sampler["n_leapfrog__"].T.astype(int),
        }
        return Chains(z.swapaxes(0, 1), statistics)


@contextmanager
def _quiet() -> Iterator[None]:
    """Drop cmdstanpy's log records: its warnings are about runs that kinreg checks and repeats."""

    def drop(record: logging.LogRecord) -> bool:
        return False

    # With a handler in place, cmdstanpy adds none of its own and leaves the level alone.
    logger, handler = logging.getLogger("cmdstanpy"), logging.NullHandler()
    logger.addHandler(handler)
    logger.addFilter(drop)
    try:
        yield
    finally:
        logger.removeFilter(drop)
        logger.removeHandler(handler)
