"""The case language: its trees, shapes, domains, functions and diagnostics. It knows no SymPy."""
