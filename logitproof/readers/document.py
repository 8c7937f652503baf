"""The reader for a file's ending."""

from pathlib import Path

from logitproof.readers.passages import Document


def read_document(path: str) -> Document:
    suffix = Path(path).suffix.lower()
    if suffix == ".tex":
        from logitproof.readers.latex import read_latex

        return read_latex(path)
    if suffix == ".ipynb":
        from logitproof.readers.notebook import read_notebook

        return read_notebook(path)
    from logitproof.readers.markdown import read_markdown

    return read_markdown(path, plain=suffix == ".txt")
