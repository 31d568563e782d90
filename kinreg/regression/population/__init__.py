"""What galaxies' inputs truly are, given measurements with errors, limits and gaps.

The population of true inputs is a Gaussian mixture (`mixture`), fitted by extreme deconvolution
(`deconvolution`) to what a table says (`reading`). A galaxy's possible rows (`possible`) are
quasi-random draws (`sampling`) from that mixture, given its own measurements.
"""
