"""A case's formulas as a Python module that stands alone. `export` is the way in."""
