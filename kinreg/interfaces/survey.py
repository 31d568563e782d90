"""Survey: one archive's files in, standard columns out."""

from abc import abstractmethod

from kinreg.catalogue.sample import Sample
from kinreg.interfaces.plugin import Plugin


class Survey(Plugin):
    """Reads one archive's files into a Sample."""

    kind = "survey"

    @abstractmethod
    def read(self) -> Sample:
        """The galaxies under the standard column names, with the conventions they are in."""

    def load(self) -> Sample:
        """`read`, then the steps that every survey shares."""
        return self.read()
