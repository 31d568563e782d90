"""Choosing predictors: the exhaustive search, comparisons and the LASSO."""
