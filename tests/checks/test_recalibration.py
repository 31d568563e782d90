import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit

from tests.prediction.examples import fitted, galaxies


def relabelled(table, offset, slope, seed):
    """With classes drawn from the true log odds, changed so."""
    p = expit(offset + slope * logit(table["true_p_slow"].clip(1e-9)))
    return table.assign(slow=np.random.default_rng(seed).random(len(p)) < p)


def test_offset_and_slope_are_those_of_a_regression_on_the_predicted_log_odds():
    table = relabelled(galaxies(5000, 1, "manga"), 0.8, 1, 0)
    x, y = logit(fitted().predict(table)["p_slow"]), table["slow"].astype(float)
    offset = sm.GLM(y, np.ones(len(y)), sm.families.Binomial(), offset=x).fit()
    slope = sm.GLM(y, sm.add_constant(x), sm.families.Binomial()).fit()
    result = fitted().validate(table)
    assert result.offset.mean == pytest.approx(offset.params.iloc[0], abs=1e-3)
    assert result.slope.mean == pytest.approx(slope.params.iloc[1], abs=1e-3)
    assert result.offset.sd > 1.5 * offset.bse.iloc[0]  # the model's own error is the larger
    assert result.p_value < result.p_value_systematic
    assert result.offset_systematic_sd == pytest.approx(0.35, abs=0.12)


def test_weights_count_as_repeated_galaxies_in_the_estimates():
    table = galaxies(500, 2, "manga")
    weights = np.random.default_rng(0).integers(0, 4, len(table))
    weighted = fitted().validate(table, weights=weights)
    repeated = fitted().validate(table.loc[table.index.repeat(weights)])
    for name in ("observed", "predicted", "log_score", "auc"):
        assert getattr(weighted, name) == pytest.approx(getattr(repeated, name))
    assert weighted.offset.mean == pytest.approx(repeated.offset.mean, abs=0.01)
    assert weighted.offset.sd > repeated.offset.sd
    assert weighted.unweighted == (weights == 0).sum()


def test_probabilities_validate_as_the_mean_of_their_labels():
    table = galaxies(500, 2, "manga")
    result = fitted().validate(table.assign(slow=table["true_p_slow"]))
    assert result.observed == pytest.approx(table["true_p_slow"].mean())
    assert abs(result.offset.mean) < 2 * result.offset.sd
