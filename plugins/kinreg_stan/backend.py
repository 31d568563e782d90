"""Sampling through cmdstanpy."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from kinreg import Design, KinregError, available_cores
from kinreg.mcmc import Chains, NutsBackend, Whitening
from kinreg_stan.installation import find_cmdstan


class Stan(NutsBackend):
    """Stan's No-U-Turn sampler with a dense metric, through CmdStan."""

    name = "stan"
    families = ("logistic", "multinomial")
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
        data = {
            "N": len(design.y),
            "K": design.shape[0],
            "D": design.shape[1],
            "x": design.x,
            "y": design.y,
            "prior_mean": design.prior_mean,
            "prior_scale": design.prior_scale,
            "centre": whitening.centre.ravel(),
            "axes": whitening.axes,
        }
        with TemporaryDirectory(prefix="kinreg-") as scratch, _quiet():
            try:
                result = CmdStanModel(exe_file=program).sample(
                    data,
                    chains=self.chains,
                    parallel_chains=min(self.chains, available_cores()),
                    force_one_process_per_chain=True,
                    iter_warmup=self.warmup,
                    iter_sampling=self.draws,
                    adapt_delta=self.target_accept,
                    metric="dense_e",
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
