import pytest

from logitproof.documents import verify_document
from logitproof.verifying.pool import Pool


@pytest.fixture(scope="module")
def pool():
    with Pool(jobs=2) as workers:
        yield workers


@pytest.fixture
def verify(pool, tmp_path):
    """Writes a document, and gives its results."""

    def run(text, name="notes.md", **options):
        path = tmp_path / name
        path.write_bytes(text.encode())
        return verify_document(str(path), pool, **options)

    return run
