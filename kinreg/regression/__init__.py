"""From a table and a list of predictors to a regression: terms, labels, priors and the card."""
