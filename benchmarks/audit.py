"""Misses and false alarms of `case.audit`, SciPy's `check_grad` and autograd's `check_grads`.

A mutant is a right gradient with one slip. Those that cannot even run, or return the wrong shape, are
left out, since any check finds them. Whether a mutant changes the function is settled apart from all
three checkers, by comparing it with the right gradient at 3,000 random inputs.

    python benchmarks/audit.py [--mutants 100] [--seed 0]
"""

import argparse
import ast
import copy
import random
import statistics
import time
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from audit_models import MODELS, SYMBOLS, Model
from autograd.extend import defvjp, primitive
from autograd.test_util import check_grads
from scipy import special
from scipy.optimize import check_grad

import logitproof

NAMESPACE = {**vars(special), **vars(np)}
SIZES = {"N": 8, "D": 3, "K": 4}
SWAPS = {
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
    ast.Mult: ast.Div,
    ast.Div: ast.Mult,
    "N": "D",
    "K": "N",
    "mean": "sum",
    "sum": "mean",
    "maximum": "minimum",
    "expit": "tanh",
    "tanh": "sinh",
    "exp": "expm1",
    "sign": "abs",
    "A": "B",
    "B": "A",
    "p": "q",
    "q": "p",
}
Values = dict[str, Any]


def slips(node: ast.AST) -> Iterator[ast.expr]:
    """What a person might write in place of this part."""
    match node:
        case ast.BinOp(left, op, right):
            if type(op) in SWAPS:
                yield ast.BinOp(left, SWAPS[type(op)](), right)
            yield left
            yield right
            yield ast.BinOp(node, ast.Mult(), ast.Constant(1.00001))
        case ast.UnaryOp(operand=inner) | ast.Attribute(value=inner):
            yield inner
        case ast.Constant(value):
            yield from (ast.Constant(value + 1), ast.Constant(value - 1))
        case ast.Name(name) if name in SWAPS:
            yield ast.Name(SWAPS[name])
            if name in SIZES:
                yield ast.BinOp(node, ast.Add(), ast.Constant(1))
            elif name in "AB":
                yield ast.Attribute(node, "T")


def mutants(source: str) -> Iterator[str]:
    tree = ast.parse(source, mode="eval")
    for place, node in enumerate(ast.walk(tree)):
        for slip in slips(node):
            mutant = copy.deepcopy(tree)
            there = list(ast.walk(mutant))[place]
            there.__class__, there.__dict__ = type(slip), vars(slip)  # type: ignore[assignment]
            yield ast.unparse(mutant)


def names(*sources: str) -> list[str]:
    used = {
        node.id for source in sources for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Name)
    }
    return [name for name in (*SYMBOLS, *SIZES) if name in used]


def function(model: Model, source: str) -> Callable[..., Any]:
    return eval(f"lambda {', '.join(names(model.loss, source))}, **others: {source}", NAMESPACE)


def draw(generator: np.random.Generator, sizes: dict[str, int], scale: float = 1) -> Values:
    values: Values = dict(sizes)
    for name, declaration in SYMBOLS.items():
        domain, _, axes = declaration.partition("[")
        shape = [sizes[axis] for axis in axes.rstrip("]").split(", ") if axis]
        values[name] = {
            "real": scale * generator.normal(size=shape),
            "positive": generator.exponential(size=shape),
            "(0, 1)": generator.uniform(0.02, 0.98, shape),
            "{-1, 1}": generator.choice([-1.0, 1.0], shape),
            "natural": generator.poisson(2, shape) * 1.0,
            "onehot": np.eye(sizes["K"])[generator.integers(sizes["K"], size=sizes["N"])],
        }[domain]
    return values


def runs(model: Model, source: str, values: Values) -> bool:
    try:
        return np.shape(function(model, source)(**values)) == np.shape(values[model.wrt])
    except (ValueError, TypeError):
        return False


def changes(model: Model, source: str, inputs: list[Values]) -> bool:
    right, mutant = function(model, model.gradient), function(model, source)
    return any(not np.allclose(mutant(**values), right(**values), 1e-9, 1e-12) for values in inputs)


def peers(model: Model, source: str, values: Values) -> dict[str, bool]:
    """Whether each objects, at one random input, as they are used."""
    start = values[model.wrt]

    def at(code: Callable[..., Any]) -> Callable[[Any], Any]:
        return lambda x: code(**{**values, model.wrt: np.reshape(x, np.shape(start))})

    loss, gradient = at(function(model, model.loss)), at(function(model, source))
    gap = check_grad(loss, lambda x: np.ravel(gradient(x)), np.ravel(start))
    traced = primitive(loss)
    defvjp(traced, lambda _, x: lambda above: above * gradient(x))
    try:
        check_grads(traced, modes=["rev"], order=1)(start)
        objects = False
    except AssertionError:
        objects = True
    return {"check_grad, 1e-4": not gap < 1e-4, "check_grad, 1e-6": not gap < 1e-6, "check_grads": objects}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mutants", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    np.seterr(all="ignore")
    np.random.seed(options.seed)  # autograd draws its directions from this
    generator = np.random.default_rng(options.seed)
    case = logitproof.loads("[symbols]\n" + "".join(f'{name} = "{text}"\n' for name, text in SYMBOLS.items()))
    inputs = [draw(generator, SIZES, scale) for scale in (0.3, 1, 3) * 1000]
    pool = [(m, s) for m in MODELS for s in dict.fromkeys(mutants(m.gradient)) if runs(m, s, inputs[0])]
    changed = [(model, source) for model, source in pool if changes(model, source, inputs)]
    chosen = random.Random(options.seed).sample(changed, min(options.mutants, len(changed)))

    misses, alarms, seconds, named = Counter[str](), Counter[str](), [], 0
    for model, source in [*((model, model.gradient) for model in MODELS), *chosen]:
        start, right = time.process_time(), source == model.gradient
        audit = case.audit(function(model, source), f"grad({model.loss}, {model.wrt})")
        seconds.append(time.process_time() - start)
        wrong = any(finding.kind == "wrong" for finding in audit.findings)
        named += any("Likely slip" in finding.suggestion for finding in audit.findings)
        # Any finding in a right gradient is a false alarm, but only `wrong` counts as finding a mutant.
        objections = {"logitproof": not audit.ok if right else wrong}
        objections |= peers(model, source, draw(generator, SIZES))
        for checker, objects in objections.items():
            misses[checker] += not right and not objects
            alarms[checker] += right and objects
        if objections["logitproof"] == right:
            print(f"{model.name}: {source}\n{audit}\n")

    print(f"{'':<18}{f'misses in {len(chosen)}':>16}{f'false alarms in {len(MODELS)}':>22}")
    for checker in misses:
        print(f"{checker:<18}{misses[checker]:>16}{alarms[checker]:>22}")
    print(f"A likely slip is named for {named} mutants.")
    for label, times in ("right gradient", seconds[: len(MODELS)]), ("mutant", seconds[len(MODELS) :]):
        print(f"CPU time for a {label}: median {statistics.median(times):.2f} s, longest {max(times):.2f} s")


if __name__ == "__main__":
    main()
