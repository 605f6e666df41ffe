"""Split a cell into its statements, and find which global names each reads and binds."""

import ast
import dis
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from types import CodeType

from IPython.core.interactiveshell import InteractiveShell

# These magics only watch the code under them, which can just as well run by itself.
WATCHERS = re.compile(
    r"(?m)\A\s*%%(time|capture|prun)\b.*|(^|(?<== )|(?<=  ))%time +(?!-)"
)
# Through these, code can reach a name that stands only inside a string.
INDIRECT = {"eval", "exec", "globals", "locals", "vars"}
# PyMC's, nutpie's and NumPyro's ways to fit or to predict, and BlackJAX's loops.
SAMPLERS = re.compile(r"sample(_\w+)?|fit|blackjax|run_inference_algorithm|scan|MCMC")
WORD = re.compile(r"[^\W\d]\w*")
BINDING = re.compile(r"(?m)^(?: *(?:def|class) +(\w+)|([\w, ]+)=(?!=)|.*\bimport (.*))")


@dataclass(frozen=True)
class Statement:
    """What can be told of a statement without running it.

    Attributes:
        line: Its first line's number within the cell.
        text: The start of that line.
        kind: "def", "import", or "" for any other.
        reads: The global names that it uses, in the functions that it defines too.
        binds: The global names that it gives a value.
        modules: The top-level modules that it imports.
        opaque: Whether it may bind other names too, as `import *` and `%run` do.
        samples: Whether it names a sampler, and so may need more time.
    """

    line: int
    text: str
    kind: str = ""
    reads: list[str] = field(default_factory=list)
    binds: list[str] = field(default_factory=list)
    modules: list[str] = field(default_factory=list)
    opaque: bool = False
    samples: bool = False


@cache
def split(source: str) -> list[tuple[Statement, CodeType | Exception]]:
    """Each statement with its code. A cell that does not compile is one, with its error."""
    ipython = InteractiveShell.instance()
    compiler, lines = ipython.compile, source.split("\n")
    bare = WATCHERS.sub(lambda match: "\n" * match[0].count("\n"), source)
    try:
        python = ipython.transform_cell(bare)
        filename = compiler.cache(python, raw_code=source)
        with compiler.extra_flags(ast.PyCF_ALLOW_TOP_LEVEL_AWAIT):
            compiled = [
                (node, compiler(ast.Expression(node.value), filename, "eval"))
                if isinstance(node, ast.Expr)  # its value may be shown
                else (node, compiler(ast.Module([node], []), filename, "exec"))
                for node in compiler.ast_parse(python, "cell").body
            ]
    except Exception as error:
        meant = WORD.findall(" ".join(map(" ".join, BINDING.findall(source))))
        return [(Statement(1, source.strip().split("\n")[0][:40], binds=meant), error)]
    # IPython drops the empty lines at the top of a cell, and counts from there.
    top = bare[: len(bare) - len(bare.lstrip())].count("\n")
    return [
        (_describe(node, code, lines, top + node.lineno), code)
        for node, code in compiled
    ]


def _describe(node: ast.stmt, code: CodeType, lines: list[str], line: int) -> Statement:
    reads: set[str] = set()
    binds: set[str] = set()
    for name, loads, nested in _global_names(code):
        # A global that a function assigns counts as read, so that callers reach it.
        if nested or (loads and name not in binds):
            reads.add(name)
        if not loads:
            binds.add(name)

    indirect = bool(reads & INDIRECT) or "timeit" in code.co_consts
    modules, opaque = [], indirect or "get_ipython" in reads
    named = set(reads)
    for part in ast.walk(node):
        match part:
            case ast.Attribute(attr=attribute):
                named.add(attribute)
            case ast.Import(names=names):
                modules += [alias.name for alias in names]
            case ast.ImportFrom(module=module, names=names):
                modules.append(module or "")
                opaque |= names[0].name == "*"
            case ast.Constant(value=str(text)) if indirect:
                reads.update(WORD.findall(text))
    kinds = {ast.FunctionDef: "def", ast.Import: "import", ast.ImportFrom: "import"}
    return Statement(
        line,
        "".join(lines[line - 1 : line]).strip()[:40],
        kinds.get(type(node), ""),
        sorted(reads),
        sorted(binds),
        [module.partition(".")[0] for module in modules],
        opaque,
        any(map(SAMPLERS.fullmatch, named)),
    )


def _global_names(
    code: CodeType, nested: bool = False
) -> Iterator[tuple[str, bool, bool]]:
    """Each use of a global in order: its name, whether it is read, whether in a function.

    Bytecode has the order that the source hides: in `x = x + 1`, the read comes first.
    """
    for step in dis.get_instructions(code):
        action, _, scope = step.opname.partition("_")
        if action == "LOAD" and scope.endswith(("NAME", "GLOBAL", "GLOBALS")):
            yield step.argval, True, nested
        elif action in ("STORE", "DELETE") and (
            scope == "GLOBAL" or (scope == "NAME" and not nested)
        ):
            yield step.argval, False, nested
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _global_names(constant, nested=True)
