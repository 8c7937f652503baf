"""Where a claim is defined, and whether the places where it is not are rare enough to be conditions."""
