"""From TeX's tokens to the ones that carry meaning, each in one spelling.

Besides TeX's own, a tidy token may be a word (`@softmax`), a remark (`"if`), or the edge of a block
(`\\begin{cases}`, `\\end{cases}`, `\\begin{matrix}`, `\\end{matrix}`).
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from logitproof.language.spelling import plain
from logitproof.readers.tex import Macros, Source, Stream, Token, joined, tokenize

WORD, REMARK = "@", '"'
DEEPEST = 60  # groups, one inside another

FUNCTION_WORDS = {
    **{name: name for name in ("exp", "log", "sin", "cos", "tan", "sinh", "cosh", "tanh", "arctan", "erf")},
    **{name: name for name in ("max", "min", "det", "diag", "sign", "sqrt", "abs", "arctanh")},
    "ln": "log",
    "tr": "trace",
    "trace": "trace",
    "sgn": "sign",
    "sech": "sech",
    "artanh": "arctanh",
}
_WORDS = {
    *FUNCTION_WORDS,
    "sigmoid",
    "softmax",
    "softplus",
    "logit",
    "relu",
    "net",
    "out",
    "err",
    "sig",
    "lse",
}
_CONNECTIVES = re.compile(
    r"(?i)if|iff|for|when|where|with|and|or|so|then|thus|hence|since|else|otherwise|let|as|at|by|is|because|i\.e\.?"
)


def _spellings(table: dict[str, str]) -> dict[str, str]:
    return {spelling: meaning for meaning, spellings in table.items() for spelling in spellings.split()}


_SAME = _spellings(
    {
        "": r"\, \; \: \! \> ~ \displaystyle \textstyle \scriptstyle \limits \nolimits \nonumber \notag \rm"
        r" \it \large \Large \LARGE \huge \Huge \small \normalsize \footnotesize \tiny \space \enspace"
        r" \thinspace \mathop \mathrel \mathbin \mathord \boxed \ensuremath \smash \allowbreak \hfill"
        r" \qedhere \protect \hline \xspace \relax \mathstrut \strut \pause \displaybreak \mathit"
        r" \mathnormal \lefteqn \cancel \bcancel \xcancel \mathclap \substack \shoveleft \shoveright"
        r" \MoveEqLeft \sf \underline $"
        " \u200b \u200c \u2060 \ufeff \u2061 \u2062",
        "-": "− – ‐",
        r"\cdot": r"· ⋅ ∙ \cdotp \centerdot",
        r"\bullet": "•",
        r"\times": "×",
        "*": r"∗ \ast \star",
        "/": r"÷ \div",
        r"\odot": r"⊙ ∘ \circ \circledcirc",
        r"\le": r"≤ ⩽ \leq \leqslant \leqq",
        r"\ge": r"≥ ⩾ \geq \geqslant \geqq",
        r"\ne": r"≠ \neq",
        "<": r"\lt",
        ">": r"\gt",
        "=": "＝",
        r"\approx": r"≈ \simeq \cong \approxeq \thickapprox",
        r"\equiv": "≡",
        ":=": r"≔ ≜ \coloneqq \coloneq \triangleq \doteq \defeq",
        "=:": r"\eqqcolon",
        r"\gets": r"← \leftarrow \longleftarrow \Leftarrow",
        r"\to": r"→ \rightarrow \longrightarrow \mapsto",
        r"\implies": r"⇒ ⟹ ⇔ \Rightarrow \Longrightarrow \iff \Leftrightarrow \Longleftrightarrow \therefore"
        r" \rArr \leftrightarrow",
        r"\in": "∈",
        r"\forall": "∀",
        r"\partial": r"∂ \part",
        r"\nabla": r"∇ \triangledown \bigtriangledown",
        r"\sum": "∑",
        r"\prod": "∏",
        r"\infty": r"∞ \infin",
        r"\dots": r"… ⋯ \ldots \cdots \vdots \ddots \dotsc \dotsb",
        r"\frac": r"\dfrac \tfrac \cfrac \nicefrac",
        r"\top": r"⊤ \intercal",
        "'": r"′ ’ \prime",
        "|": r"\vert \mid ∣",
        r"\|": r"‖ \Vert \parallel",
        r"\{": r"\lbrace",
        r"\}": r"\rbrace",
        "[": r"\lbrack",
        "]": r"\rbrack",
        "(": r"（ \(",
        ")": r"） \)",
        ",": "， 、",
        ".": "。",
        r"\quad": r"\qquad",
        "\\\\": r"\newline \cr",
        r"\mathbf": r"\boldsymbol \bm \pmb \vec \bold \mathbfit \symbf \overrightarrow",
        r"\mathcal": r"\mathscr \mathfrak",
        r"\mathbb": r"\mathbbm \mathds \Bbb",
        r"\hat": r"\widehat",
        r"\tilde": r"\widetilde",
        r"\bar": r"\overline",
        r"\epsilon": r"\varepsilon",
        r"\phi": r"\varphi",
        r"\theta": r"\vartheta",
        r"\ell": "ℓ",
    }
)
_SIZES = re.compile(r"\\(left|right|middle|[bB]igg?[lrm]?)")
_UNSEEN = {rf"\{name}" for name in ("label", "tag", "color", "textcolor", "phantom", "vphantom", "hphantom")}
_UNSEEN |= {r"\require", r"\vspace", r"\colorbox", r"\class", r"\cssId", r"\eqref", r"\ref", r"\pagecolor"}
_TEXTS = {rf"\{name}" for name in ("text", "textrm", "textit", "textbf", "texttt", "textsf", "textnormal")}
_TEXTS |= {r"\mbox", r"\hbox", r"\intertext", r"\shortintertext", r"\textsc", r"\textup", r"\emph"}
_UPRIGHT = {r"\mathrm", r"\operatorname", r"\mathsf", r"\mathtt"}
_TAKERS = {"^", "_", r"\frac", r"\sqrt", r"\hat", r"\bar", r"\tilde", r"\mathbf", r"\mathcal", r"\mathbb"}
_SWITCHES = {r"\bf": r"\mathbf", r"\cal": r"\mathcal"}
_LETTERS = re.compile("[a-zA-Z]")

# Commands of common packages and of KaTeX, and the ones that authors most often define in a file we lack.
_CUSTOMARY = r"""
\newcommand{\R}{\mathbb{R}} \newcommand{\RR}{\mathbb{R}} \newcommand{\reals}{\mathbb{R}} \let\Re\R
\DeclarePairedDelimiter{\norm}{\|}{\|} \DeclarePairedDelimiter{\abs}{|}{|} \newcommand{\dd}{d}
\newcommand{\pdv}[2]{\frac{\partial #1}{\partial #2}} \newcommand{\dv}[2]{\frac{d #1}{d #2}}
\newcommand{\T}{\top}
"""
_customary = Macros()
list(_customary.expand(Stream(tokenize(Source("", _CUSTOMARY)))))


def tidy(tokens: Sequence[Token]) -> list[Token]:
    tokens = list(Macros(_customary.table).expand(Stream(tokens)))
    if len({r"\lvert", r"\rvert"} & {token.text for token in tokens}) == 1:  # the bar of `p(y | x)`
        tokens = [token.spelt("|") if token.text in (r"\lvert", r"\rvert") else token for token in tokens]
    tidied: list[Token] = []
    for token in _words(_Tidier(tokens).run()):
        pair = tidied[-1].text + token.text if tidied else ""
        if pair in _PAIRS and (pair != "||" or tidied[-1].end == token.start or token.end == tidied[-1].end):
            tidied[-1] = tidied[-1]._replace(text=_PAIRS[pair], end=token.end)
        else:
            tidied.append(token)
    return tidied


_PAIRS = {":=": ":=", "=:": "=:", "||": r"\|", r"\not=": r"\ne", "!=": r"\ne", "<=": r"\le", ">=": r"\ge"}
_PAIRS |= {
    "..": r"\dots",
    "==": "=",
    "=>": r"\implies",
    "->": r"\to",
    ".*": r"\odot",
    r"\dots.": r"\dots",
    "-=": r"\gets",
    "+=": r"\gets",
}


class _Tidier:
    def __init__(self, tokens: list[Token]) -> None:
        self.stream = Stream(tokens)
        self.out: list[Token] = []
        self.blocks: list[str] = []  # what each open environment became
        self.spare = 20 * len(tokens) + 1000  # so that nested arguments cannot take quadratic time

    def run(self) -> list[Token]:
        stream, out = self.stream, self.out
        while stream:
            token = stream.pop()
            text = token.text
            if text.isspace() or text[1:].isspace():
                out.append(token.spelt(" "))
            elif text in _SAME:
                if _SAME[text] == "\\\\":
                    stream.push([token.spelt("\\\\")])
                else:
                    out.append(token.spelt(_SAME[text] or " "))
            elif text[0] == "\\":
                self.command(token)
            elif not text.isascii():
                self.unicode(token)
            else:
                out.append(token.spelt("?") if text in (WORD, REMARK) else token)
        return out

    def again(self, tokens: list[Token]) -> None:
        self.spare -= len(tokens)
        self.stream.push(tokens if self.spare > 0 else [tokens[0].spelt("?")])

    def command(self, token: Token) -> None:
        stream, text = self.stream, token.text
        if _SIZES.fullmatch(text):
            self.delimiter(token)
        elif text in _UNSEEN or text == r"\hspace":
            stream.take("*")
            stream.argument()
            self.out += [token.spelt(r"\quad")] if text == r"\hspace" else []
        elif text in (r"\begin", r"\end"):
            self.environment(token, joined(stream.argument()).rstrip("*"))
        elif text in _TEXTS:
            self.remark(token, stream.argument())
        elif text in _UPRIGHT:
            stream.take("*")
            content = stream.argument()
            if re.fullmatch(r"[a-zA-Z][a-zA-Z -]+", joined(content).strip()):
                self.remark(token, content)
            else:
                self.again(content if joined(content).strip() == "d" else _braced(token, content))
        elif text in (r"\underbrace", r"\overbrace"):
            content = stream.argument()
            if stream.take("_") or stream.take("^"):
                stream.argument()
            self.again([token.spelt(" "), *content])
        elif text in (r"\overset", r"\stackrel", r"\underset"):
            self.stacked(token, stream.argument(), stream.argument())
        elif text in _SWITCHES:
            self.again([token.spelt(_SWITCHES[text]), *_braced(token, stream.until("}")), token.spelt("}")])
        elif text == "\\\\":
            if re.match(r"\[-?[\d.]+ ?(pt|em|ex|mm|cm|in|px)\]", joined(reversed(stream.stack[-12:]))):
                stream.optional()
            self.out.append(token)
        elif text[1:].lower() in _WORDS:
            self.out.append(token.spelt(text if text == r"\sqrt" else WORD + text[1:]))
        else:
            self.out.append(token)

    def delimiter(self, size: Token) -> None:
        following = self.stream.peek()
        bar = {"|": "vert", r"\|": "Vert"}.get(_SAME.get(following, following))
        side = {r"\left": "l", r"\right": "r"}.get(size.text)
        if following == ".":
            self.stream.take(".")
        elif token := self.stream.take(following):
            self.stream.push(
                [token._replace(text=rf"\{side}{bar}" if bar and side else following, start=size.start)]
            )

    def environment(self, token: Token, name: str) -> None:
        if token.text == r"\end":
            if block := self.blocks.pop() if self.blocks else "":
                self.out.append(token.spelt(rf"\end{{{block}}}"))
            return
        if name in ("array", "alignat", "alignedat", "IEEEeqnarray", "tabular") and self.stream.peek() == "{":
            self.stream.argument()
        while self.out and self.out[-1].text == " ":
            self.out.pop()
        before = self.out[-1].text if self.out else ""
        if before == r"\{":
            self.out.pop()
        if before == r"\{" or name.endswith("cases"):
            block = "cases"
        else:
            bracketed = before in ("[", "(") and name == "array"
            block = "matrix" if name.endswith("matrix") or bracketed else ""
            block = "determinant" if name.lower() == "vmatrix" else block
            block = "" if name == "matrix" and not before else block
        self.blocks.append(block)
        self.out.append(token.spelt(rf"\begin{{{block}}}" if block else " "))

    def remark(self, command: Token, content: list[Token]) -> None:
        """One word is a name; more are prose, which may have maths of its own between dollars."""
        text = joined(content).strip()
        word = re.fullmatch(r"[a-zA-Z]+([-_]|\\_)?[a-zA-Z]*", text) and not _CONNECTIVES.fullmatch(text)
        place = command._replace(end=self.stream.last.end) if content and text else command
        if len(text) == 1 and (text.isalnum() and text.isascii() or text in ",.;"):
            bold = [command.spelt(r"\mathbf")] if command.text == r"\textbf" else []
            self.out += [*bold, place.spelt(text)]
        elif word:
            self.out.append(place.spelt(WORD + re.sub(r"\W", "", text)))
        elif "$" in text:
            cut = next(number for number, token in enumerate(content) if "$" in token.text)
            inner = Stream(content[cut + 1 :])
            maths = inner.until("$")
            self.remark(command, content[:cut])
            self.again([*maths, command, *_braced(command, inner.stack[::-1])])
        elif text:
            self.out.append(place.spelt(REMARK + text))

    def stacked(self, command: Token, label: list[Token], base: list[Token]) -> None:
        if joined(base).strip() == "=":
            text = joined(label)
            sign = (
                ":="
                if re.search("def|Delta|triangle", text)
                else r"\gets"
                if re.search("!|set", text)
                else "="
            )
            self.out.append(command.spelt(sign))
        else:
            script = command.spelt("_" if command.text == r"\underset" else "^")
            self.again([*base, script, *_braced(command, label)])

    def unicode(self, token: Token) -> None:
        name = unicodedata.name(token.text, "")
        apart = unicodedata.normalize("NFKD", token.text)
        letter, marks = plain(apart[0]), apart[1:]
        spelt = [rf"\{letter}" if len(letter) > 1 else letter]
        if marks == "\u0302":
            spelt = [r"\hat", *spelt]
        elif "SUPERSCRIPT" in name or "MODIFIER LETTER" in name or "SUBSCRIPT" in name:
            spelt = ["_" if "SUBSCRIPT" in name else "^", *spelt]
        elif "DOUBLE-STRUCK" in name or "BOLD" in name:
            spelt = [r"\mathbf" if "BOLD" in name else r"\mathbb", *spelt]
        elif marks or not letter.isascii():
            spelt = [REMARK + token.text if token.text.isalpha() else token.text]
        self.out += map(token.spelt, spelt)


def _braced(token: Token, content: list[Token]) -> list[Token]:
    return [token.spelt("{"), *content, (content[-1] if content else token).spelt("}")]


def _words(tokens: list[Token]) -> Iterator[Token]:
    """Join letters that spell a word, as in a bare `log`, and drop the spaces."""
    at, previous = 0, ""
    while at < len(tokens):
        end = at
        while previous not in _TAKERS and end < len(tokens) and _LETTERS.fullmatch(tokens[end].text):
            end += 1
        run = tokens[at : max(end, at + 1)]
        at += len(run)
        if run[0].text != " ":
            yield from _spelt(run) if len(run) > 1 else run
            previous = run[-1].text


def _spelt(run: list[Token]) -> list[Token]:
    text = joined(run)
    whole = run[0]._replace(end=run[-1].end)
    if text.lower() in _WORDS:
        return [whole.spelt(r"\sqrt" if text == "sqrt" else WORD + text)]
    if text in ("if", "for", "when", "where", "and", "else", "otherwise", "then", "with"):
        return [whole.spelt(REMARK + text)]
    if inner := re.fullmatch(r"([a-zA-Z]?)(log|ln|exp|tanh)([a-zA-Z]?)", text):
        start, end = inner.span(2)
        return [*run[:start], run[start]._replace(text=WORD + inner[2], end=run[end - 1].end), *run[end:]]
    if re.fullmatch(r"(?=.*[aeiou])[a-zA-Z][a-z][a-zA-Z]{2,}|[BC]?CE|[MRS]S[ES]|N?LL|MAE|KL|Pr|GELU", text):
        return [whole.spelt(WORD + text)]
    return run
