"""Short forms and written-out proofs. This layer only proposes: the kernel checks all that is shown.

`derivation.derive` finds a short form. `simplifying` tidies index form (`products`, `algebra`, `tidying`)
and recognises the case's definitions by their values (`sampled`, `recognising`), and `lifting` writes the
result as arrays. `steps.explain` writes a proof out, from `working` and `rules` for derivatives, `chains`
for identities, and `signs` and `quadratic` for inequalities. `asking` reads what a user asks for.
"""
