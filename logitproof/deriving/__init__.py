"""Short forms and written-out proofs. This layer only proposes: the kernel checks all that is shown."""
