"""One slip makes many lines false. Only the first is the author's to mend."""

from collections.abc import Mapping, Sequence

from logitproof.documents.deciding import Decision
from logitproof.documents.outline import Entry


def follows_from(entries: Sequence[Entry], refuted: Mapping[int, Decision]) -> dict[int, int]:
    """For each refuted entry that only carries on an earlier error, the entry with that error."""
    return {}
