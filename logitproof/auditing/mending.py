"""A stable form of the target, offered only if it is right where the user's function is not."""

from collections.abc import Sequence
from textwrap import indent

import numpy as np

from logitproof.arrays.compiling import Program, lower
from logitproof.arrays.source import Names
from logitproof.auditing.calling import Caller
from logitproof.auditing.judging import Judge, in_the_tails
from logitproof.auditing.signatures import Signature
from logitproof.auditing.target import Input, Target
from logitproof.exporting.module import RESERVED, assemble, load, private

_NONE = "No stable form is known. If such inputs cannot arise, narrow the domain or add a `given`."


def stable_form(target: Target, failing: Sequence[Input], dtype: np.dtype) -> str:
    """The source of a module, or a sentence if there is none."""
    program = Program(lower(target.node), readable=True)
    parameters = [*sorted((x.name for x in program.inputs), key=target.used.index), *program.sizes]
    names = Names([*parameters, *target.question.dimensions], (*RESERVED, "stable"))
    body = program.body(names)
    lines = "\n".join([*body.preamble, *body.lines, f"return {body.results[0]}"])
    code = f"def stable({', '.join(names[name] for name in parameters)}):\n{private(indent(lines, '    '))}"
    source = assemble([f"A stable form of {target.text}"], [code])

    signature = Signature(load(source).stable, target.checker.scope, target.used)
    mended = Target(target.checker, target.text, target.given, signature.names)
    judge = Judge(Caller(signature, mended), in_the_tails(dtype))
    return _NONE if any(map(judge.fault, failing)) else source
