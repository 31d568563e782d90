"""Saved models: a file that holds numbers and text, never code."""

from kinreg.storage.archive import SUFFIX, read_model, save_model, shipped_models
from kinreg.storage.manifest import FORMAT_VERSION

__all__ = ["FORMAT_VERSION", "SUFFIX", "read_model", "save_model", "shipped_models"]
