"""The old place of these names."""

from kinreg.selection.scoring import choose_scorers as choose_scorers
from kinreg.selection.searching import search as search
from kinreg.selection.searching import search_subsets as search_subsets
