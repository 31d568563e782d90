"""Carrying a model to other surveys."""
