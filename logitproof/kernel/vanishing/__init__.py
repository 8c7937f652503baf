"""Showing that a normal form is zero when it does not look it."""
