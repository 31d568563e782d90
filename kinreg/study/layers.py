"""Moved to kinreg.settings."""

from kinreg.settings.layers import merge, parse_assignments

__all__ = ["merge", "parse_assignments"]
