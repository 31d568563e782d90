"""Models with group intercepts or smooth surfaces, whose effects have learned scales.

They have too many dimensions for importance sampling. Hamiltonian chains explore them instead, in
coordinates that make the posterior nearly a standard normal at every value of the scales.
"""

from kinreg_native.hierarchical.fitting import draw_posterior, leave_one_out

__all__ = ["draw_posterior", "leave_one_out"]
