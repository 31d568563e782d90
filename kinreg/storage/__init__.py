"""Saved models: a file that holds numbers and text, never code."""

from kinreg.storage.archive import FORMAT_VERSION, SUFFIX, load_model, save_model, shipped_models

__all__ = ["FORMAT_VERSION", "SUFFIX", "load_model", "save_model", "shipped_models"]
