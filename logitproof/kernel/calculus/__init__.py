"""Slopes and limits of normal forms."""
