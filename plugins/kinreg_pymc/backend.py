"""Sampling through nutpie."""

from kinreg import Design, KinregError, available_cores
from kinreg.mcmc import Chains, NutsBackend, Whitening, import_legacy_arviz


class PyMC(NutsBackend):
    """A PyMC model, compiled once and sampled by nutpie's No-U-Turn sampler."""

    name = "pymc"
    families = ("logistic", "multinomial", "probit", "ordinal", "beta")
    family_packages = ("kinreg", "kinreg_multinomial", "kinreg_families")
    features = ("groups", "smooths", "possible_rows", "weights", "probabilistic_labels")
    citations = (
        "Abril-Pla et al. 2023, PeerJ Computer Science, 9, e1516",
        "Hoffman & Gelman 2014, Journal of Machine Learning Research, 15, 1593",
    )

    def run(self, design: Design, whitening: Whitening, seed: int) -> Chains:
        from threadpoolctl import threadpool_limits

        import_legacy_arviz()  # before PyMC 5 does
        try:
            import nutpie

            from kinreg_pymc.compilation import compiled_for
        except ImportError as error:
            raise KinregError(
                f'The pymc backend needs PyMC and nutpie ({error}): pip install "kinreg[pymc]".'
            ) from error

        model = compiled_for(design, whitening)
        with threadpool_limits(1):  # the chains take the cores
            # In the background, because nutpie's blocking call turns Ctrl-C into a short trace.
            sampler = nutpie.sample(
                model,
                chains=self.chains,
                cores=min(self.chains, available_cores()),
                tune=self.warmup,
                draws=self.draws,
                target_accept=self.target_accept,
                seed=seed,
                save_warmup=False,
                progress_bar=False,
                blocking=False,
            )
            try:
                trace = sampler.wait()
            except RuntimeError as error:
                raise KinregError(f"nutpie failed: {error}. Try the native backend.") from error
            except KeyboardInterrupt:
                sampler.cancel()
                raise
        statistics = {
            name: trace["sample_stats"][name].to_numpy()
            for name in ("diverging", "energy", "n_steps")
        }
        return Chains(trace["posterior"]["z"].to_numpy(), statistics)
