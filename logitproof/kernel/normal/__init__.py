"""The normal form: polynomials over atoms, in which equal formulas nearly always look the same.

Every rule here is an identity wherever the formula that it came from is defined. Whether it is
defined is not asked here, but in `kernel.definedness`.
"""
