"""Proving that a normal form has a sign, by a search over rules that each turn a goal into others."""
