"""Generated code bound to data: a function of one flat vector, with its derivatives."""
