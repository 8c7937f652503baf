"""Verdicts: the prover and the referees put to work on claims, files and folders."""
