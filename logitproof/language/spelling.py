"""Names as people type them: Greek letters, and the nearest match to a misspelling."""

import unicodedata
from collections.abc import Iterable

_LETTERS = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho sigma sigma tau "
    "upsilon phi chi psi omega"
)
_GREEK = {ord("α") + place: name for place, name in enumerate(_LETTERS.split())}
_GREEK |= {ord(chr(code).upper()): name.title() for code, name in _GREEK.items()}


def plain(name: str) -> str:
    """`θ₁` as `theta1`. A name that is not declared stands for a declared one with the same plain form."""
    return name if name.isascii() else unicodedata.normalize("NFKC", name).translate(_GREEK)


def nearest(name: str, known: Iterable[str]) -> str | None:
    """A hint that offers the known name most like this one, if any is close."""
    from difflib import get_close_matches

    folded = {other.lower(): other for other in reversed(list(known)) if other != name}
    matches = get_close_matches(plain(name).lower()[:100], folded, n=1)
    return f"Did you mean `{folded[matches[0]]}`?" if matches else None
