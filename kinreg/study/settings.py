"""Moved to kinreg.settings."""

from kinreg.settings.study_file import Settings

__all__ = ["Settings"]
