"""How large an input may be. Each limit is far above real use, and input past it is refused at once."""

import sys

FILE_BYTES = 10_000_000
TABLES = 32  # TOML tables and lists, one inside another
FORMULA_CHARACTERS = 100_000
BRACKETS = 200  # open at one time
DEPTH = 1_000  # operations applied one to the result of another, through definitions too
LITERAL_DIGITS = 2_000  # of a number written out in full
CONSTANT_DIGITS = 100_000  # of a number that a formula computes, such as 9**9**9
AXIS = 1_000_000  # the length of an axis of fixed size
ENTRIES = 10**10  # of an array of fixed size
AXES = 16
ORDER = 100  # of a derivative
EXPANSION = 100_000  # operations in one claim, once the calls of defined functions are written out

_FRAMES_PER_LEVEL = 20


def make_room() -> None:
    """Let recursive readers reach the bottom of any formula that is within the limits."""
    sys.setrecursionlimit(max(sys.getrecursionlimit(), DEPTH * _FRAMES_PER_LEVEL))
