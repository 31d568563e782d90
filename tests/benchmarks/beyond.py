"""Models beyond the paper's, on SAMI, beside Stan and R."""

import kinreg
from tests.benchmarks import peers
from tests.benchmarks.galaxies import SAMI, WITH_GAPS
from tests.benchmarks.timing import ERRORS, FOUR, NINE, beside, peak, sized, warm
from tests.benchmarks.versus import fit_beside_stan, search_beside_stan

# A long run is timed with one chain on each core. Chains are independent, and cost alike.
CHAINS = min(4, max(2, peers.CORES))


def spin():
    options = {"outcome": "lambda_r_edge_on", "predictors": NINE[: sized(9, 2)]}
    search_beside_stan("512 subsets with λ as the outcome", SAMI, 4, **options)


def groups():
    name, slopes = "a fit with `(1\\|host)` and LOO", ["log_mass", "round"]
    ours, memory, fit = fit_beside_stan(name, WITH_GAPS, predictors=[*slopes, "(1|host)"])
    if run := peers.in_r("lme4", WITH_GAPS[["slow", "host", *slopes]], slopes):
        agreement = f"scale {fit.summary().loc['sd(host)', 'mean']:.2f} and {run[1]:.2f}"
        beside("the same", ours, memory, "lme4: a point estimate, no LOO", run[0], agreement)


def smooth():
    inputs = ["log_mass", "log_sfr", "log_re", "ellipticity"]
    table, predictors = SAMI[:: sized(1, 5)], [f"gp({', '.join(inputs)})", "round"]
    name = "a fit with `gp` of four inputs, and LOO"
    ours, memory, fit = fit_beside_stan(name, table, CHAINS, predictors=predictors)
    if run := peers.in_r("mgcv", table[["slow", "round", *inputs]], inputs):
        agreement = f"mean p {fit.predict(table)['p_slow'].mean():.4f} and {run[1]:.4f}"
        peer = "mgcv: additive, a point estimate, no LOO"
        beside("the same", ours, memory, peer, run[0], agreement)


def noisy_fit():
    table, predictors = WITH_GAPS[:: sized(1, 5)], [*FOUR, "log_sigma5"]

    def fitted():
        fit = kinreg.fit(table, predictors=predictors, errors=ERRORS, missing="model")
        fit.summary()
        fit.score()
        return fit

    ours, fit = warm(fitted, repeats=3)
    memory = peak()
    theirs, draws = peers.latent_slopes(table, predictors, ERRORS, CHAINS)
    gap = ((fit.summary()["mean"] - draws.mean()) / draws.std()).abs().max()
    peer = f"Stan: latent variables of one Gaussian, no LOO, scaled up from {CHAINS} chains"
    name = "a fit with gaps, errors and LOO"
    beside(name, ours, memory, peer, theirs, f"slopes within {gap:.2f} sd")
