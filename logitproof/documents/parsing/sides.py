"""One side of an equation, from tidy tokens to `notation`. It is read wholly, or it is `Unreadable`."""

import re
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

from logitproof.documents import notation as n
from logitproof.documents.notation import Node, Unreadable, Var
from logitproof.documents.parsing.cursor import BLOCKS, OPENERS, Cursor, Texts, outermost, split, unbraced
from logitproof.documents.parsing.ellipses import listed, without_dots
from logitproof.documents.parsing.scripts import Habits, label, only_parameters
from logitproof.documents.parsing.tidying import DEEPEST, FUNCTION_WORDS, REMARK, WORD

LONGEST = 2_000  # tokens on one side

COMPARISONS = {"=": "==", "<": "<", ">": ">", r"\le": "<=", r"\ge": ">=", r"\ne": "!="}
OPERATORS = {r"\cdot", r"\times", "*", r"\odot", r"\bullet", "/", r"\otimes", r"\oslash", "."}
_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon phi "
    "chi psi omega varsigma Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega ell"
)
_LETTERS = {rf"\{name}" for name in _GREEK.split()}
_ACCENTS = {r"\hat": "_hat", r"\tilde": "_tilde", r"\bar": "_bar", r"\mathcal": "_cal", r"\mathbb": "_bb"}
_TRANSPOSABLE = ("x", "X", "w", "W", "beta", "theta")
_NEVER_FUNCTIONS = {*"ijkclmnzbt", *_TRANSPOSABLE}
_ONES = {"I", "I_bb", "I_cal", "delta", "one"}
_BEYOND = {r"\int": "an integral", r"\arg": "an argmax", r"\argmax": "an argmax", r"\argmin": "an argmin"}
_BEYOND |= {"@argmax": "an argmax", "@argmin": "an argmin", r"\pm": "two signs", "!": "a factorial"}


def parse(texts: Texts, habits: Habits) -> Node:
    if len(texts) > LONGEST:
        raise Unreadable(f"it is longer than the limit of {LONGEST:,} tokens")
    return _Parser(texts, habits, 0).whole()


def parse_test(texts: Texts, habits: Habits) -> Node:
    """A condition, without the words and the brackets around it."""
    words = [text for text in texts if text[0] in (WORD, REMARK) and text[1:].lower() not in FUNCTION_WORDS]
    if any(re.search(r"\b(and|or|not)\b", word) for word in words):
        raise Unreadable("one of its conditions is in words")
    kept = [text for text in texts if text not in ("&", ",", ";", ":", *words[:1]) and text[0] != REMARK]
    kept = kept[:-1] if kept[-1:] == ["."] else kept
    test = n.bare(parse(kept, habits))
    if not isinstance(test, n.Relation):
        raise Unreadable("one of its conditions is in words")
    return test


class _Parser(Cursor):
    def __init__(self, texts: Texts, habits: Habits, depth: int) -> None:
        if depth > DEEPEST:
            raise Unreadable(f"it is nested deeper than the limit of {DEEPEST}")
        super().__init__(texts)
        self.habits, self.depth = habits, depth

    def inner(self, texts: Texts) -> Node:
        return _Parser(texts, self.habits, self.depth + 1).whole()

    def whole(self) -> Node:
        texts = self.texts
        places = list(outermost(texts))
        if cuts := [at for at in places if texts[at] in COMPARISONS]:
            sides = tuple(map(self.inner, split(texts, COMPARISONS)))
            return n.Relation(sides, tuple(COMPARISONS[texts[at]] for at in cuts))
        if over := [at for at in places if texts[at] == r"\over"]:
            return self.fraction(texts[: over[0]], texts[over[0] + 1 :])
        terms: list[Node] = []
        negated: list[bool] = []
        while self.peek() or not terms:
            negated.append(self.signs())
            terms.append(self.product())
        if negated == [False]:
            return terms[0]
        return self.placed(without_dots(n.Terms(tuple(terms), tuple(negated))), 0)

    def placed(self, node: Node, start: int) -> Node:
        """The node, with the place of the tokens from `start` to here."""
        first, last = getattr(self.texts[start], "start", None), getattr(self.texts[self.at - 1], "end", None)
        return replace(node, place=None if first is None or last is None else (first, last))

    def signs(self) -> bool:
        negative = False
        while sign := self.take("+", "-"):
            negative ^= sign == "-"
        return negative

    def product(self) -> Node:
        items: list[Node] = []
        first = self.at
        while text := self.peek():
            waiting = bool(items) and (isinstance(items[-1], n.Prefix) or _is_operator(items[-1]))
            if text in ("+", "-"):
                if not waiting:
                    break
                items.append(n.Terms((n.ONE,), (self.signs(),)))
            elif text in OPERATORS:
                if not items or _is_operator(items[-1]):
                    raise Unreadable(f"`{text}` has nothing on its left")
                items.append(n.Mark(self.next()))
            elif text == "{" and self.peek(1) == "}" and self.peek(2) not in ("^", "_"):
                self.at += 2
            elif (
                text in ("|", r"\rvert")
                and items
                and self.peek(1) == "_"
                and "=" in self.texts[self.at :][:9]
            ):
                self.at += 2
                items = [self.evaluated(n.product(items), self.inner(self.argument()))]
            else:
                start = self.at
                item = self.placed(self.factor(), start)
                if isinstance(item, n.Num) and items and isinstance(items[-1], n.Num):
                    raise Unreadable("two numbers stand side by side")
                opens = isinstance(item, n.Product) and isinstance(item.items[-1], n.Prefix)
                items += item.items if isinstance(item, n.Product) and opens else [item]
        if not items or _is_operator(items[-1]):
            raise Unreadable("an operator has nothing on its right")
        return self.placed(n.product(items), first)

    def evaluated(self, body: Node, place: Node) -> Node:
        match place:
            case n.Relation(sides=(Var() as variable, point), ops=("==",)):
                return n.Evaluated(body, variable, point)
        raise Unreadable("the point at which it is evaluated cannot be read")

    def factor(self) -> Node:
        first = self.at
        node = self.slashed() or self.atom()
        if isinstance(node, n.Prefix):
            return node
        touching = getattr(self.texts[self.at - 1], "end", 0) == getattr(self.peek(), "start", -1)
        if isinstance(node, Var) and touching and self.peek() in tuple("0123456789") and self.peek(1) != ".":
            node = replace(node, subs=(n.Num(Fraction(self.next())),))  # `z1`
        if isinstance(node, n.Bars) and node.double and self.peek() in ("F", "1", "2"):
            raise Unreadable("the subscript of a norm has lost its `_`", slip=True)
        node = self.scripts(node)
        head = n.core(node)
        if self.peek() == "{" and self.peek(1) == "(" and isinstance(head, Var):
            start, content = self.at, self.enclosed()
            if len(list(outermost(content))) == 1:
                return self.scripts(self.applied(node, "(", content[1:-1]))
            self.at = start
        if _is_one(node) and self.peek() in OPENERS:
            start, content = self.at, self.enclosed()
            if len(split(content, COMPARISONS)) > 1:
                return self.scripts(n.Indicator(self.inner(content)))
            self.at = start
        if isinstance(head, Var) and not isinstance(node, n.Transposed) and self.peek() in ("(", "["):
            return self.scripts(self.applied(self.placed(node, first), self.peek(), self.enclosed()))
        return node

    def applied(self, head: Node, bracket: str, content: Texts) -> Node:
        if isinstance(head, Var):
            if head.stem == "E_bb" or (head.stem in ("E", "Var", "Cov") and bracket == "["):
                raise Unreadable("it has an expectation")
            chance = head.stem in ("P_bb", "Pr", "prob") or len(split(content, ("|", "="))) > 1
            if chance and head.stem.split("_")[0] in ("P", "p", "Pr", "q", "prob"):
                return self.probability(head, content)
        return n.Applied(head, self.group(bracket, content))

    def probability(self, head: Var, content: Texts) -> Node:
        """`P(y_i = 1 | x_i; w)` is one name, with the index `i`."""
        indices: list[str] = []
        plain: list[str] = []
        cursor = Cursor(split(content, (";",))[0])
        while text := cursor.take(cursor.peek()) if cursor.peek() else "":
            if text in ("^", "_"):
                script = label(cursor.argument()).strip("()")
                (indices if self.habits.is_index(script) else plain).append(script)
            elif plain[-1:] == ["="] and "|" not in plain and self.habits.is_index(text) and text != "y":
                indices.append(text)
            else:
                plain.append(text)
        event, bar, known = label(plain).lower().replace("=+", "=").partition("|")
        known = known if re.search(r"\d", known) or event == "x" else ""
        stem = "P" + head.stem[1:] if head.stem in ("p_tilde", "p_hat") else "q" if head.stem == "q" else "P"
        subs = tuple(Var(name, tex=name) for name in dict.fromkeys(indices))
        numbered = len(subs) > 1 or "^" in content
        example, subs = (subs[0], subs[1:]) if subs and numbered else (None, subs)
        return Var(
            stem,
            label=f"({event}{bar}{known})",
            subs=subs,
            example=example,
            tex=f"{head.tex}({_tex(content)})",
        )

    def group(self, bracket: str, content: Texts) -> n.Group:
        bars = sum(content[at] == "|" for at in outermost(content))
        parts = split(content, (",", ";", "|") if bars == 1 else (",", ";"))
        items = tuple(map(self.inner, parts))
        return n.Group((run,) if (run := listed(items)) else items, bracket)

    def atom(self) -> Node:
        text = self.peek()
        if text.isascii() and text.isdigit():
            return self.number()
        if text in OPENERS or text in BLOCKS:
            return self.bracketed(text, self.enclosed())
        self.next()
        if text in ("|", r"\|"):
            rest = self.texts[self.at :]
            length = len(split(rest, (text,))[0])
            if length == len(rest):
                raise Unreadable(f"`{text}` has no partner")
            self.at += length + 1
            return n.Bars(self.inner(rest[:length]), text != "|")
        if text == r"\frac":
            return self.fraction(self.argument(), self.argument())
        if text == r"\sqrt":
            degree = self.inner(self.enclosed()) if self.peek() == "[" else None
            body = n.Group((self.inner(self.enclosed() if self.peek() == "(" else self.argument()),))
            root = n.Product((n.Function("sqrt"), body))
            return n.Power(body, n.Quotient(n.ONE, degree)) if degree else n.Group((root,))
        if text in (r"\sum", r"\prod") or (text in (r"\Sigma", r"\Pi") and self.has_range()):
            return self.fold("sum" if text in (r"\sum", r"\Sigma") else "prod")
        if text in (r"\nabla", r"\lim", r"\partial"):
            return self.calculus(text)
        if text in _ACCENTS or text == r"\mathbf":
            return self.decorated(text, self.argument())
        if text in _BEYOND:
            raise Unreadable(f"it has {_BEYOND[text]}")
        if text[0] == WORD and (name := FUNCTION_WORDS.get(text[1:].lower())):
            return self.function(name)
        if text[0] == WORD:
            return Var(text[1:] if text[1:] in ("Pr", "Var") else text[1:].lower(), tex=_tex([text]))
        if text == "d" and self.habits.differentials and re.fullmatch(r"[ZWAzwab]|\\theta", self.peek()):
            target = self.scripts(self.atom())
            return n.with_core(target, n.Derivative(n.LOSS, (n.core(target),)))
        if text == r"\Delta" and (self.peek().isalpha() or self.peek() in _LETTERS):
            return Var("Delta_" + self.peek().lstrip("\\"), tex=rf"\Delta {self.next()}")
        if text in _LETTERS or (text.isalpha() and text.isascii()):
            return Var(text.lstrip("\\"), tex=text)
        if text in (r"\dots", r"\infty"):
            return n.DOTS if text == r"\dots" else n.INFINITY
        if text in (")", "]", "}", r"\}"):
            raise Unreadable(f"`{text}` closes nothing", slip=True)
        raise Unreadable("it has words in it" if text[0] == REMARK else f"`{text}` is not understood")

    def number(self) -> Node:
        digits = re.match(
            r"\d+(\.\d+)?", "".join(text[0] for text in self.texts[self.at : self.at + 400]), re.ASCII
        )
        assert digits
        self.at += digits.end()
        percent = 2 * bool(self.take(r"\%"))
        return n.Num(Fraction(digits[0]) / 10**percent, len(digits[1] or ".") - 1 + percent)

    def bracketed(self, opener: str, content: Texts) -> Node:
        if opener == "{":
            node = self.inner(content)
            if isinstance(node, n.Product) and len(node.items) == 1:
                return node.items[0]
            if isinstance(node, n.Terms) and self.peek() not in ("^", "_", "'", ""):
                return n.Group((node,), "{")
            return node
        if opener in (r"\lvert", r"\lVert"):
            return n.Bars(self.inner(content), opener == r"\lVert")
        if opener == r"\begin{cases}":
            return self.cases(content)
        if opener in BLOCKS:
            rows = [row for row in split(content, ("\\\\",)) if row]
            table = n.Table(tuple(tuple(map(self.inner, split(row, ("&", ",")))) for row in rows))
            if 1 in (len(rows), max(map(len, table.rows), default=0)) and "matrix" in opener:
                return listed([item for row in table.rows for item in row]) or table
            return table if "matrix" in opener else n.Bars(table, False)
        group = self.group(opener, content)
        if opener == r"\langle":
            if len(group.items) != 2:
                raise Unreadable("angle brackets need two sides")
            left, right = (n.Group((item,)) for item in group.items)
            return n.Group((n.Product((n.Transposed(left), right)),))
        return (
            n.Indicator(group.items[0]) if opener == "[" and isinstance(n.bare(group), n.Relation) else group
        )

    def cases(self, content: Texts) -> Node:
        values, tests = [], []
        for row in split(content, ("\\\\",)):
            cuts = [at for at in outermost(row) if at and re.match(r'["&,]|\\quad|@other', row[at])]
            if cuts:
                values.append(self.inner([text for text in row[: cuts[0]] if text != "&"]))
                rest = [text for text in row[cuts[0] :] if text != r"\quad"]
                otherwise = len(split(rest, COMPARISONS)) == 1 and any(
                    text[0] in (WORD, REMARK) for text in rest
                )
                otherwise = otherwise and r"\in" not in rest
                tests.append(None if otherwise else parse_test(rest, self.habits))
            elif row:
                raise Unreadable("one of its cases has no condition")
        if not values or None in tests[:-1]:
            raise Unreadable("its cases cannot be read")
        return n.Cases(tuple(values), tuple(tests))

    def decorated(self, command: str, content: Texts) -> Node:
        if list(content) == ["1"] and command in (r"\mathbf", r"\mathbb"):
            return Var("one", bold=True, tex=r"\mathbf{1}")
        node = self.inner(content)

        def embolden(part: Node) -> Node:
            if (
                isinstance(part, Var)
                and not self.habits.is_index(part.stem.replace("y", "?"))
                and not part.bold
            ):
                return replace(part, bold=True, tex=rf"\mathbf{{{part.tex}}}")
            return part

        if command == r"\mathbf":
            return n.rewritten(node, embolden)
        if not isinstance(var := n.core(node), Var):
            raise Unreadable(f"`{command}` is over more than a letter")
        return n.with_core(
            node, replace(var, stem=var.stem + _ACCENTS[command], tex=f"{command}{{{var.tex}}}")
        )

    def fraction(self, top: Texts, bottom: Texts) -> Node:
        top, bottom = _signs_unbraced(top), _signs_unbraced(bottom)
        if len(bottom) > 1 and top and bottom[0] in (r"\partial", "d", r"\delta"):
            if top[0] == "-" and top[1:2] == bottom[:1] and len(top) > 2:
                return n.Group((n.Terms((self.fraction(top[1:], bottom),), (True,)),))
            if top[0] == bottom[0] or {top[0], bottom[0]} == {"d", r"\partial"}:
                return self.derivative(top, bottom)
        if top and top[0] == r"\partial" and isinstance(self.inner(bottom), Var):
            return self.derivative(top, [top[0], *bottom])  # the lower sign is often forgotten
        return n.Quotient(self.inner(top), self.inner(bottom))

    def derivative(self, top: Texts, bottom: Texts) -> Node:
        above, targets = Cursor(top[1:]), []
        order = "".join(above.argument()) if above.take("^") else "1"
        for part in split(bottom, (bottom[0],))[1:]:
            below = Cursor(part := part[1:] if part and part[0] == "_" else part)
            times = "".join(below.argument()) if below.take("^") else "1"
            target = n.bare(self.inner(part[below.at :]))
            if order != "1" and isinstance(target, n.Power) and isinstance(target.exponent, n.Num):
                times, target = str(target.exponent.value), n.bare(target.base)
            targets += [target] * (int(times) if times in tuple("123456") else 0)
        if str(len(targets)) != order:
            raise Unreadable("the orders of a derivative do not agree", slip=order.isdigit())
        body = above.texts[above.at :]
        return n.Derivative(self.inner(body), tuple(targets)) if body else n.Differential(tuple(targets))

    def slashed(self) -> Node | None:
        """`\\partial A / \\partial z`, with or without braces around each half."""
        rest = self.texts[self.at : self.at + 80]
        sign = rest[1] if rest[0] == "{" and len(rest) > 1 else rest[0]
        if sign not in (r"\partial", "d") or len(halves := split(rest, ("/",))) < 2:
            return None
        top, after = halves[0], halves[1]
        if len(split(top, ("+", "-", sign))) > 2 or sign not in after[:2]:
            return None
        below = _Parser(after, self.habits, self.depth + 1)
        if below.peek() == "{":
            below.enclosed()
        while after[0] == sign and below.take(sign) and below.peek():
            below.scripts(below.atom())
        if not below.at:
            return None
        self.at += len(top) + 1 + below.at
        return self.fraction(top, after[: below.at])

    def limits(self) -> tuple[Texts, Texts]:
        found: dict[str, Texts] = {}
        while self.peek() in ("_", "^") and self.peek() not in found:
            script = self.next()
            found[script] = unbraced(self.argument())
        return found.get("_", ()), found.get("^", ())

    def has_range(self) -> bool:
        start = self.at
        below, above = self.limits()
        following, self.at = self.peek(), start
        return "=" in below or (
            label(below) in ("i", "j", "k") and "-" not in above and following not in "+-)"
        )

    def fold(self, op: str, below: Texts | None = None) -> Node:
        below, above = self.limits() if below is None else (below, ())
        fold = n.Fold(op, stop=self.inner(above) if above else None)  # type: ignore[arg-type]
        for part in split(below, (",", ";", "\\\\")) if below else ():
            member = split(part, (r"\in",))
            node = self.inner(member[0])
            if (
                node.index_letters[:1]
                and not n.letter(getattr(node, "sides", (node,))[0])
                or len(member) == 2
            ):
                # The examples in some set, or those that pass some test, are an axis of their own.
                letters = node.index_letters[:1] or (n.letter(node),)
                return replace(fold, letters=letters, stop=n.Bars(Var(label(member[-1]) or "set"), False))
            sides, ops = (node.sides, node.ops) if isinstance(node, n.Relation) else ((node,), ())
            names = [n.letter(item) for item in (node.items if isinstance(node, n.Product) else sides[:1])]
            if not all(names):
                raise Unreadable("the range of a sum cannot be read")
            if isinstance(node, n.Relation) and (ops != ("==",) or n.letter(sides[1])):
                fold = replace(fold, letters=fold.letters or tuple(names), tests=(*fold.tests, node))
            else:
                start = sides[1] if ops else fold.start
                fold = replace(fold, letters=tuple(dict.fromkeys((*fold.letters, *names))), start=start)
        return fold

    def calculus(self, text: str) -> Node:
        below, above = self.limits()
        if text == r"\lim":
            sides = split(below, (r"\to",))
            side = re.search(r"\^\{?([-+])\}?$", "".join(sides[-1]))
            if len(sides) != 2 or above or not isinstance(variable := self.inner(sides[0]), Var):
                raise Unreadable("the point of a limit cannot be read")
            point = sides[1][: -len(side[0])] if side else sides[1]
            return n.Limit(variable, self.inner(point), side[1] if side else "")
        if "".join(above) not in ("", "2") or (text == r"\partial" and not below):
            raise Unreadable(f"`{text}` is not understood here")
        return n.Nabla(self.inner(below) if below else None, 2 if above else 1)

    def function(self, name: str) -> Node:
        primes = self.primes()
        below, above = self.limits()
        if name in ("max", "min") and below:
            if not self.habits.is_index(label(below)):
                raise Unreadable("it is a problem to be solved")
            return self.fold(name, below)
        if above and set(above) == {"'"}:
            primes, above = len(above), ()
        if (below and name != "log") or (above and above[0] == "-" and name not in ("tanh", "tan")):
            raise Unreadable(f"the scripts of `{name}` are not understood")
        if list(above) == ["-", "1"]:
            return n.Function("arc" + name)
        base = self.inner(below) if below and list(below) != ["e"] else None
        return n.Function(name, self.inner(above) if above else None, base, primes)

    def primes(self) -> int:
        start = self.at
        while self.take("'"):
            pass
        return self.at - start

    def scripts(self, node: Node) -> Node:
        for _ in range(8):
            if primes := self.primes():
                node = self.primed(node, primes)
            elif self.take("_"):
                node = self.subscript(node, unbraced(self.argument()))
            elif self.take("^"):
                node = self.superscript(node, unbraced(self.argument()))
            else:
                break
        return node

    def primed(self, node: Node, order: int) -> Node:
        # Statisticians write `X'X` and `(y - X b)'(y - X b)`.
        following = self.peek().lstrip("\\")
        before = following in (*_TRANSPOSABLE, "y", "mathbf") or (
            following == "(" and n.letter(node) != "theta"
        )
        if order == 1 and isinstance(node, n.Group) and following == "(":
            return n.Transposed(node)
        if order == 1 and isinstance(node, Var):
            # `x x'` ends in a transpose, but `x'` alone is a name.
            inside = (
                node.stem in _TRANSPOSABLE
                and not following
                and self.texts.count(node.tex) > 1
                and not {"+", "-"} & set(self.texts[-7:])
            )
            if (
                inside
                or (before and node.stem in _TRANSPOSABLE)
                or (node.stem == "y" and following in ("X", "y"))
            ):
                return n.Transposed(node)
        if isinstance(node, Var) and node.stem in _NEVER_FUNCTIONS and self.peek() != "(":
            return replace(node, stem=node.stem + "_prime" * order, tex=node.tex + "'" * order)
        if order > 6:
            raise Unreadable("it has too many primes")
        return n.Primed(node, order)

    def subscript(self, node: Node, texts: Texts) -> Node:
        var = n.core(node)
        if isinstance(var, n.Bars) and not var.order:
            return n.with_core(node, replace(var, order=label(texts)))
        if _is_one(node) and len(split(texts := _unbracketed(texts), COMPARISONS)) > 1:
            return n.Indicator(self.inner(texts))
        if not self.habits.are_indices(texts) or not texts:
            if not isinstance(var, Var):
                raise Unreadable("a subscript is not understood")
            name = "" if only_parameters(var.stem, texts) else label(texts)
            return n.with_core(node, replace(var, label=var.label + name, tex=f"{var.tex}_{{{_tex(texts)}}}"))
        indices = self.indices(texts)
        if isinstance(var, Var) and not (var.subs and var is not node):
            return n.with_core(node, replace(var, subs=var.subs + indices))
        return n.Entry(node, indices)

    def indices(self, texts: Texts) -> tuple[Node, ...]:
        indices: list[Node] = []
        parts = split(_unbracketed(texts), (",",))
        for part in parts:
            if {"+", "-"} & set(part) or (len(parts) > 1 and "".join(part).isdigit()):
                indices.append(self.inner(part))
                continue
            cursor = _Parser(part, self.habits, self.depth + 1)
            while text := cursor.peek():
                if cursor.take(":", r"\cdot", "*", ".", r"\bullet"):
                    indices.append(n.COLON)
                else:
                    digit = text in tuple("0123456789")
                    indices.append(n.Num(Fraction(cursor.next())) if digit else cursor.scripts(cursor.atom()))
        return tuple(indices)

    def superscript(self, node: Node, texts: Texts) -> Node:
        texts = [text for text in texts if text not in "{}"] if _is_marks(texts) else texts
        text, var = "".join(texts), n.core(node)
        if text and set(text) == {"'"}:
            return self.primed(node, len(text))
        euler = isinstance(node, Var) and n.letter(node) == "e" and not node.bold
        lower = text == "t" and isinstance(var, Var) and var.stem in ("w", "W", "x", "X", "theta", "beta")
        if text in ("T", r"\top") or (lower and (self.peek().isalpha() or self.peek() in _LETTERS)):
            return n.Transposed(node)
        if text in ("-T", r"-\top"):
            return n.Transposed(n.Power(node, n.MINUS_ONE))
        if euler and text != "2":
            return n.Group((n.Product((n.Function("exp"), n.Group((self.inner(texts),)))),), "{")
        if isinstance(var, Var) and not euler and texts:
            if texts[0] in ("T", r"\top") and texts[1] in ("(", "["):
                return n.Transposed(self.superscript(node, texts[1:]))
            if text == "*":
                return n.with_core(node, replace(var, stem=var.stem + "_star", tex=var.tex + "^*"))
            cursor = Cursor(texts)
            bracketed = texts[0] in ("(", "[")
            mark = cursor.enclosed() if bracketed else texts
            name = label(mark)
            if texts[0] != "[" and not var.example and self.habits.example(var.stem, name, bracketed):
                var = replace(var, example=self.inner(mark))
            elif lower or self.habits.layer(var.stem, text) or (bracketed and _is_layer(name, texts[0])):
                shown = _tex(texts[: cursor.at] if bracketed else texts)
                var = replace(var, layer=var.layer + name, tex=f"{var.tex}^{{{shown}}}")
            else:
                return n.Power(node, self.inner(texts))
            node = n.with_core(node, var)
            rest = unbraced([text for text in texts[cursor.at :] if text != "^"]) if bracketed else ()
            return _Parser((), self.habits, self.depth + 1).superscript(node, rest) if rest else node
        return n.Power(node, self.inner(texts))


def _is_operator(node: Node) -> bool:
    return isinstance(node, n.Mark) and node.text in OPERATORS


def _is_one(node: Node) -> bool:
    return node == n.ONE or n.letter(node) in _ONES


def _is_marks(texts: Texts) -> bool:
    return (
        len(texts) < 12 and bool({"T", r"\top", "'"} & set(texts)) and not {"_", r"\frac", "^"} & set(texts)
    )


def _is_layer(name: str, bracket: str) -> bool:
    return bracket == "[" or bool(re.fullmatch(r"\d+|[a-zA-Z]([-+]\d)?|[a-z]{3,}", name))


def _unbracketed(texts: Texts) -> Texts:
    return (
        texts[1:-1] if len(texts) > 2 and texts[0] in OPENERS and len(list(outermost(texts))) == 1 else texts
    )


def _signs_unbraced(texts: Texts) -> Texts:
    """`{d}x` as `dx`."""
    texts = list(unbraced(texts))
    return [texts[1], *texts[3:]] if texts[:3] in (["{", "d", "}"], ["{", r"\partial", "}"]) else texts


def _tex(texts: Texts) -> str:
    shown = [rf"\mathrm{{{text[1:]}}}" if text[0] in (WORD, REMARK) else text for text in texts]
    spaced = (
        a + " " * (a[0] == "\\" and a[-1].isalpha() and b[:1].isalpha()) for a, b in pairwise([*shown, ""])
    )
    return "".join(spaced)
