"""From a survey's name to classified galaxies, through the plugins that the user chose."""
