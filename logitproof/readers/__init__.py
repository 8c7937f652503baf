"""Readers turn the user's files into the case language."""
