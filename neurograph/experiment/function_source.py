"""Find a function's syntax tree, which unlike its bytecode is the same in every version of Python."""

import __future__

import ast
import functools
import inspect
import warnings
from collections.abc import Iterator
from types import CodeType, FunctionType

type FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda

# Remembered, since the file may be edited while the process still runs the old code.
_nodes_by_code: dict[CodeType, FunctionNode | None] = {}


def find_function_node(function: FunctionType) -> FunctionNode | None:
    """Return the definition of `function`, or None if its source is unavailable or no longer compiles to its code."""
    code = function.__code__
    if code not in _nodes_by_code:
        try:
            with warnings.catch_warnings(action="ignore"):  # they were shown when the source was first compiled
                _nodes_by_code[code] = _search_source("".join(inspect.findsource(function)[0]), code)
        except OSError, SyntaxError:
            _nodes_by_code[code] = None
    return _nodes_by_code[code]


def format_function_node(node: FunctionNode) -> str:
    """Return the parameters and body of `node` in canonical form, without comments, layout or docstring."""
    if isinstance(node, ast.Lambda):
        return ast.unparse(node)
    statements = node.body if ast.get_docstring(node) is None else node.body[1:]
    return "\n".join(map(ast.unparse, [node.args, *statements]))


def walk_code(code: CodeType) -> Iterator[CodeType]:
    """Yield `code` and each code object nested in it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from walk_code(constant)


def _search_source(source: str, code: CodeType) -> FunctionNode | None:
    module = _parse_source(source)
    statements = [node for node in module.body if _get_first_line(node) <= code.co_firstlineno <= _get_last_line(node)]
    flags = (code.co_flags & __future__.annotations.compiler_flag) | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    # A notebook compiles each statement of a cell separately, which can give other bytecode than the whole cell.
    units = (module, *(ast.Module([statement], []) for statement in statements))
    if not any(code in _compile_module(unit, flags) for unit in units):
        return None
    candidates = [
        node
        for statement in statements
        for node in ast.walk(statement)
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda)
        and getattr(node, "name", "<lambda>") == code.co_name
        and _get_first_line(node) == code.co_firstlineno
    ]
    # Several lambdas may share a line. Of those that contain the instructions, the innermost comes last.
    return max(reversed(candidates), key=lambda node: _count_contained_instructions(node, code), default=None)


@functools.lru_cache(maxsize=8)
def _parse_source(source: str) -> ast.Module:
    return ast.parse(source)


@functools.lru_cache(maxsize=8)
def _compile_module(module: ast.Module, flags: int) -> list[CodeType]:
    return list(walk_code(compile(module, "<source>", "exec", flags, dont_inherit=True)))


def _get_first_line(node: ast.stmt | ast.expr) -> int:
    return min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))


def _get_last_line(node: ast.stmt | ast.expr) -> int:
    return node.end_lineno or node.lineno


def _count_contained_instructions(node: FunctionNode, code: CodeType) -> int:
    body = node.body if isinstance(node, ast.Lambda) else node
    start = (body.lineno, body.col_offset)
    end = (_get_last_line(body), body.end_col_offset or 0)
    return sum(
        start <= (line or 0, column or 0) and (end_line or 0, end_column or 0) <= end
        for line, end_line, column, end_column in code.co_positions()
        if end_column
    )
