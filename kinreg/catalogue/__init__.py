"""Galaxies as tables: standard columns, conventions, cuts and joins."""
