"""Solvers generated from a derivation, the data they train on, and the models they make."""
