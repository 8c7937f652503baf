"""A derivative written out by the textbook's rules, to stand against the kernel's and the referees'."""

from collections.abc import Mapping
from dataclasses import replace

from logitproof.language import syntax as s
from logitproof.language.editing import rebuilt
from logitproof.language.parsing import parse
from logitproof.language.printing import show
from logitproof.language.traversal import free_uses

# The terms of the derivative for each argument in turn: `{0}` and `{1}` are the arguments, `{d}` the change.
_RULES = {
    "*": ["{d} * {1}", "{0} * {d}"],
    "@": ["{d} @ {1}", "{0} @ {d}"],
    "/": ["{d} / {1}", "-{0} * {d} / {1}**2"],
    "**": ["{1} * {0}**({1} - 1) * {d}", "{0}**{1} * log({0}) * {d}"],
    "+": ["{d} + zeros_like({1})", "{d} + zeros_like({0})"],
    "-": ["{d} + zeros_like({1})", "zeros_like({0}) - {d}"],
    "outer": ["outer({d}, {1})", "outer({0}, {d})"],
    "maximum": ["where({0} > {1}, {d}, 0)", "where({0} > {1}, 0, {d})"],
    "minimum": ["where({0} < {1}, {d}, 0)", "where({0} < {1}, 0, {d})"],
    "where": ["", "where({0}, {d}, zeros_like({2}))", "where({0}, zeros_like({1}), {d})"],
    "exp": ["exp({0}) * {d}"],
    "expm1": ["exp({0}) * {d}"],
    "log": ["{d} / {0}"],
    "log1p": ["{d} / (1 + {0})"],
    "sqrt": ["{d} / (2 * sqrt({0}))"],
    "sin": ["cos({0}) * {d}"],
    "cos": ["-sin({0}) * {d}"],
    "sinh": ["cosh({0}) * {d}"],
    "cosh": ["sinh({0}) * {d}"],
    "tanh": ["(1 - tanh({0})**2) * {d}"],
    "arctan": ["{d} / (1 + {0}**2)"],
    "erf": ["2 * exp(-{0}**2) / sqrt(pi) * {d}"],
    "normcdf": ["exp(-{0}**2 / 2) / sqrt(2 * pi) * {d}"],
    "gammaln": ["digamma({0}) * {d}"],
    "digamma": ["trigamma({0}) * {d}"],
    "sigmoid": ["sigmoid({0}) * sigmoid(-{0}) * {d}"],
    "softplus": ["sigmoid({0}) * {d}"],
    "logit": ["{d} / ({0} * (1 - {0}))"],
    "abs": ["sign({0}) * {d}"],
    "sign": ["0 * {d}"],
    "relu": ["where({0} > 0, {d}, 0)"],
    "max": ["sum(where({0} == max({0}), {d}, 0))"],
    "norm": ["sum({0} * {d}) / norm({0})"],
    "prod": ["prod({0}) * sum({d} / {0})"],
    "var": ["2 * mean(({0} - mean({0})) * {d})"],
    "logsumexp": ["sum(softmax({0}) * {d})"],
    "softmax": ["softmax({0}) * ({d} - sum(softmax({0}) * {d}, axis=-1, keepdims=True))"],
    "log_softmax": ["{d} - sum(softmax({0}) * {d}, axis=-1, keepdims=True)"],
    "inv": ["-inv({0}) @ {d} @ inv({0})"],
    "det": ["det({0}) * trace(inv({0}) @ {d})"],
}
_LINEAR = ("sum", "mean", "trace", "diag", "cumsum")
# At a tie or a zero the rule for one of these may be wrong, though the whole has a derivative there.
_UNRELIABLE = ("maximum", "minimum", "where", "abs", "sign", "relu", "max", "norm", "prod", "det", "sqrt")


class NoRule(Exception):
    pass


class Calculus:
    """Writes out each `slope(f, x, direction)` in a formula."""

    def __init__(self, definitions: Mapping[str, s.Expr]) -> None:
        self.definitions = definitions
        self.reliable = True

    def written(self, expr: s.Expr) -> s.Expr:
        match expr:
            case s.Call("slope", (body, target, direction)):
                if (slope := self._slope(body, target, direction)) is None:
                    raise NoRule
                return slope
        return rebuilt(expr, self.written)

    def _moves(self, expr: s.Expr, target: s.Expr) -> bool:
        return any(
            use == target
            or (use.name in self.definitions and self._moves(self.definitions[use.name], target))
            for use in free_uses(expr)
        )

    def _slope(self, expr: s.Expr, target: s.Expr, direction: s.Expr) -> s.Expr | None:
        def slope(part: s.Expr) -> s.Expr | None:
            return self._slope(part, target, direction)

        if not self._moves(expr, target):
            return None
        match expr:
            case s.Name(name):
                return direction if expr == target else slope(self.definitions[name])
            case s.Unary("-", part) | s.Transpose(part) | s.Subscript(part) | s.Generator(part):
                return rebuilt(expr, lambda inner: slope(part) or part if inner is part else inner)
            case s.Call(name, (part,)) if name in _LINEAR:
                return replace(expr, args=(slope(part) or part,))
            case s.Binary(name, left, right) if name in _RULES:
                args: tuple[s.Expr, ...] = (left, right)
            case s.Call(name, args, ()) if name in _RULES and not isinstance(args[0], s.Generator):
                pass
            case _:
                raise NoRule
        whole_power = isinstance(args[-1], s.Number) and args[-1].value.denominator == 1
        self.reliable &= name not in _UNRELIABLE and (name != "**" or whole_power)
        texts = [f"({show(arg)})" for arg in args]
        changes = [(rule, slope(arg)) for rule, arg in zip(_RULES[name], args, strict=True) if rule]
        terms = [rule.format(*texts, d=f"({show(change)})") for rule, change in changes if change]
        if not terms:
            raise NoRule
        if len(terms) == 2 and name in "+-":
            return s.Binary(name, *(change for _, change in changes if change))
        return parse(" + ".join(f"({term})" for term in terms))
