"""What a subscript or a superscript is: an index, a layer, a label, a power or a transpose."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from logitproof.documents.parsing.tidying import WORD
from logitproof.readers.tex import Token

_LETTER = r"(?:[a-zA-Z]|\\ell)"
_SUMMED = re.compile(
    rf"\\(?:sum|prod) (?:\^ (?:\{{ [^{{}}]* \}}|\S+) )?_ (?:\{{ )*({_LETTER})(?: , ({_LETTER}))? "
)
_LAYERED = re.compile(r"(\\?[a-zA-Z]+) (?:\} )?(?:_ (?:\{ [^{}]* \}|\S) )?\^ (?:1|\{ 1 \}) ")
_NAMED = re.compile(
    r"(?:^|\\partial |& )(?:[a-dg-zA-Z]|\\[a-z]+) (?:_ (?:\{ [^{}]* \}|\S) )?\^ (?:\{ )?([ohHO]) "
)
_VARIED = re.compile(
    r"\\partial (?:[{}] |\\hat )*[a-dg-zA-Z] (?:\} )*_ (?:\{ [^{}]* \}|\S) \^ (?:\{ )?([kptsn]) "
)
_DIFFERENTIAL = re.compile(
    r"(?:^|\\\\ |& )d (?:[ZWAzwab]|\\theta) (?:[_^] (?:\{ [^=]{1,12} \}|\S) )*(?:& )?="
)
_PARAMETERS = {r"\theta", r"\Theta", r"\beta", r"\phi", "w", "W", "b", ",", r"\mathbf", "{", "}"}
_MODELS = {"h", "f", "p", "P", "g", "J", "L", "H", "y_hat", "sigma", "pi"}
DATA = {"x", "y", "z", "t", "a", "h", "s", "y_hat", "X", "Y", "C", "o"}


@dataclass(frozen=True)
class Habits:
    """How one document uses its letters."""

    summed: frozenset[str] = frozenset()
    layered: frozenset[str] = frozenset()  # seen with `^1`, so that their `^2` is a layer too
    named: frozenset[str] = frozenset()  # superscripts that name a layer, as in `z^o = ...`
    differentials: bool = False  # `dW = ...` names the derivative of the loss

    @staticmethod
    def of(formulas: Iterable[Sequence[Token]]) -> "Habits":
        texts = [" ".join(token.text for token in tokens) + " " for tokens in formulas]
        pairs = (pair for text in texts for pair in _SUMMED.findall(text))
        return Habits(
            frozenset(name.lstrip("\\") for pair in pairs for name in pair if name),
            frozenset(name.lstrip("\\") for text in texts for name in _LAYERED.findall(text))
            - {"e", "sum", "int", "x", "y"},
            frozenset(name for text in texts for name in _NAMED.findall(text) + _VARIED.findall(text)),
            any(_DIFFERENTIAL.search(text) for text in texts),
        )

    def is_index(self, name: str) -> bool:
        return name in self.summed or name in ("i", "j", "k", "l", "m", "n", "c", "y")

    def are_indices(self, texts: Sequence[str]) -> bool:
        """Whether a subscript is made of indices, as `ij` and `k+1` are and `in` is not."""
        letters = [text.lstrip("\\") for text in texts if text.lstrip("\\" + WORD).isalpha()]
        letters = [name for name in letters if name not in ("cdot", "bullet")]
        if "".join(texts) in ("in", "min", "hh", "lin") or (len(letters) > 3 and "_" not in texts):
            return False
        return all(self.is_index(name) for name in letters) and not {"=", "|", r"\to"} & set(texts)

    def example(self, stem: str, text: str, bracketed: bool) -> bool:
        """Whether a superscript letter numbers the examples."""
        if bracketed:
            return text == "i" or (text in self.summed and text not in ("l", "ell")) or text in ("j", "n")
        return stem in DATA and (text == "i" or (text in self.summed and text in "jnmk"))

    def layer(self, stem: str, text: str) -> bool:
        """Whether a superscript with no brackets is part of the name."""
        if stem == "e":
            return False
        if text in self.named or re.fullmatch(r"(l|L|\\ell)([-+]\d)?|[tk]\+1|@\w+|new|old|in", text):
            return True
        return stem in self.layered and len(text) == 1 and text.isdigit()


def only_parameters(stem: str, texts: Sequence[str]) -> bool:
    """`h_\\theta` is `h`: its subscript only recalls what it depends on."""
    return stem in _MODELS and set(texts) <= _PARAMETERS


def label(texts: Sequence[str]) -> str:
    kept = (text.lstrip("\\" + WORD + '"') for text in texts if text not in ("{", "}", r"\mathbf"))
    return "".join(kept).replace("ell", "l")
