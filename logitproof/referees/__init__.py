"""Readings of the tree that share nothing with the kernel, and so can catch its faults."""
