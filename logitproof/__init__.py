"""Prove or refute the maths behind a machine-learning model."""
