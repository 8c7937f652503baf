"""From the tokens of a formula to statements whose sides are `notation`."""
