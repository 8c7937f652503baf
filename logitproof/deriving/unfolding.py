"""Definitions written out in a formula: the case's own, and those of the built-in functions."""

from logitproof.deriving import writing as w
from logitproof.deriving.setting import Setting
from logitproof.language import syntax as s
from logitproof.language.functions import FUNCTIONS
from logitproof.language.parsing import parse
from logitproof.language.syntax import Expr
from logitproof.language.traversal import free_uses, scoped

# As a textbook defines them. The kernel checks each use, as it does every other line.
_BUILT_IN = {
    "sigmoid": "1 / (1 + exp(-x))",
    "softplus": "log(1 + exp(x))",
    "logit": "log(x / (1 - x))",
    "log1p": "log(1 + x)",
    "expm1": "exp(x) - 1",
    "tanh": "(exp(x) - exp(-x)) / (exp(x) + exp(-x))",
    "sinh": "(exp(x) - exp(-x)) / 2",
    "cosh": "(exp(x) + exp(-x)) / 2",
    "softmax": "exp(x) / sum(exp(x))",
    "log_softmax": "x - log(sum(exp(x)))",
    "logsumexp": "log(sum(exp(x)))",
}
_ALIASES = {alias: name for name, function in FUNCTIONS.items() for alias in function.aliases}


def built_in(setting: Setting, use: Expr) -> str | None:
    """The usual name of the built-in function that is called here."""
    if isinstance(use, s.Call) and use.name not in setting.names:
        return _ALIASES.get(use.name, use.name)
    return None


def is_defined(setting: Setting, use: s.Name | s.Call) -> bool:
    return use.name in setting.scope.definitions or built_in(setting, use) in _BUILT_IN


def body_of(setting: Setting, use: Expr) -> Expr | None:
    """What a name or a call stands for, one definition down."""
    if not isinstance(use, s.Name | s.Call) or (isinstance(use, s.Call) and use.keywords):
        return None
    args = use.args if isinstance(use, s.Call) else ()
    if definition := setting.scope.definitions.get(use.name):
        parameters, body = definition.parameters or (), definition.body
    elif (name := built_in(setting, use)) in _BUILT_IN:
        parameters, body = ("x",), parse(_BUILT_IN[name])
        if "softmax" in name and setting.rank(use) != 1:
            body = parse(_BUILT_IN[name].replace("sum(exp(x))", "sum(exp(x), axis=-1, keepdims=True)"))
    else:
        return None
    if not isinstance(body, Expr) or len(args) != len(parameters):
        return None
    return w.rewritten(body, dict[Expr, Expr](zip(map(s.Name, parameters), args, strict=True)).get)


def unfolded(setting: Setting, expr: Expr, uses: set[Expr]) -> Expr:
    """With these names and calls written out once."""
    looped = {part.name for part, _ in scoped(expr) if isinstance(part, s.For)}

    def change(part: Expr) -> Expr | None:
        body = body_of(setting, w.with_parts(part, visit)) if part in uses else None
        if body is None:
            return None
        # A loop here must not capture a symbol of the definition.
        brought = {use.name for use in free_uses(body)} - {use.name for use in free_uses(part)}
        return None if brought & looped else body

    def visit(part: Expr) -> Expr:
        return w.rewritten(part, change)

    return visit(expr)
