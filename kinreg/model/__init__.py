"""From a table to a fitted model: terms, design, posterior and fit."""
