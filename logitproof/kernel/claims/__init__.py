"""One way of proof for each kind of claim."""
