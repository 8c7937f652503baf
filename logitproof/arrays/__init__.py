"""Stable NumPy code from index form. `compiling` is the way in.

`stability` rewrites tensors, in the algebra of `sums`; `planning` turns them into array steps; `source`
prints those, with each entry-wise kernel made by `sympy.lambdify`.
"""
