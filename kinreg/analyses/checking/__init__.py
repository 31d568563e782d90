"""Does the model fit its own galaxies?"""
