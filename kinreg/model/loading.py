"""Opening a saved model."""

import os

from kinreg.model.model import Model
from kinreg.storage import read_model


def load_model(source: str | os.PathLike[str]) -> Model:
    """Open a saved model. Nothing in the file is ever run as code.

    Parameters
    ----------
    source
        A file written by `Model.save` or a study, or the name of a shipped model.

    Returns
    -------
    Model

    Examples
    --------
    >>> import kinreg
    >>> kinreg.load_model("sami-dr3").predictors
    ('log_mass', 'log_sfr', 'log_re', 'round')
    """
    trained = read_model(source)
    return Model(trained.card, trained.posterior)
