"""Whatever is typed, the answer is a tree or an InputError. Set FUZZ_ROUNDS for a longer run."""

import contextlib
import os
import random
import re

from logitproof.language.case import Claim
from logitproof.language.checking import Checker
from logitproof.language.names import FUNCTIONS
from logitproof.language.parsing import parse
from logitproof.language.printing import show
from logitproof.language.source import InputError
from logitproof.readers.casefile import parse_case

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 1500))
CASE = """title = "Fuzz"
[symbols]
x = "(0, 1]"
t = "{-1, 1}"
w = "real[D]"
X = { domain = "real[N, D]", latex = 'X' }
A = "posdef[D, D]"
i = "range(D)"
label = "range(D)[N]"
f = "smooth"
[define]
"g(a, b)" = "a * b + w[0]"
E = "mean(log(1 + exp(-X @ w)))"
[[claim]]
id = "a"
given = ["D >= 2", "x < 0.5"]
check = \"\"\"
grad(E, w)[i] == sum(g(X[n, i], 2) for n in range(1, N) if n != i)\"\"\"
"""
PIECES = [
    *"()[]{}.,:=\"'\\#\n\r\t-+*/^@<!_0é²½٣\0\u2028",
    "1e9",
    "for",
    "if",
    "np.",
    "None",
    "oo",
    "[[",
    "value",
    "key",
]
ATOMS = "x t w X A i label f g E N D k 0 1 2 -1 0.5 None True oo pi 'ij' 'i,i' [] (0,1) 10**7"
FORMS = [
    *(f"({{}} {op} {{}})" for op in ["+", "-", "*", "/", "**", "@", "<", "==", "and", "or"]),
    *["-{}", "({}).T", "(not {})", "{}[{}]", "{}[{}, {}]", "{}[{}:{}]", "{}[..., {}]", "[{}, {}]"],
    *["F({})", "F({}, {})", "F({}, {}, {})", "F({}, axis={})", "F({}, ord={})", "F({}, ddof={})", "F()"] * 2,
    *["F({} for k in range({}))", "sum({} for k in range({}, {}) if {})", "[{} for k in range({}, {})]"],
]


def test_mangled_files():
    draw, read = random.Random(0), 0
    for _ in range(ROUNDS):
        pieces = re.findall(r"\w+|\W", CASE)
        for _ in range(draw.randint(1, 3)):
            place = draw.randrange(len(pieces))
            pieces[place : place + draw.randrange(3)] = draw.choices(PIECES + pieces, k=draw.randrange(3))
        try:
            case = parse_case("".join(pieces))
            read += 1
            checker = Checker(case.scope)
            checker.faults(case.claims)
            for claim in case.claims:
                checker.goals(claim)
        except InputError as error:
            assert str(error).startswith("<input>:")
    assert read > ROUNDS // 10


def test_random_formulas():
    draw, checker, accepted = random.Random(0), Checker(parse_case(CASE).scope), 0
    functions = [*sorted(FUNCTIONS), "f", "g"]

    def formula(depth):
        if not depth:
            return draw.choice(ATOMS.split())
        parts = [formula(draw.randrange(depth)) for _ in range(4)]
        return draw.choice(FORMS).replace("F", draw.choice(functions)).format(*parts)

    for _ in range(2 * ROUNDS):
        with contextlib.suppress(InputError):
            check = parse(draw.choice(["{} == 0", "{}"]).format(formula(3)))
            assert parse(show(check)) == check
            given = (parse(f"{formula(1)} {draw.choice(['==', '>'])} D"),) if draw.random() < 0.3 else ()
            accepted += bool(checker.goals(Claim("fuzz", check, given)))
    assert accepted > ROUNDS // 20
