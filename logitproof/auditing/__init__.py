"""A hand-written function against the exact value of a formula. `audit` is the way in.

`target` knows the truth and `calling` runs the function. `judging` compares the two at one input. `ordinary`
looks for what is wrong, which `slips` explains, and `tails` for what is unstable.
"""
