"""What the formula of an objective says of its form, and the code that is generated from that."""
