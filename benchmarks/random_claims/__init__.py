"""Seeded random claims, for the soundness test and the measure of repairs."""
