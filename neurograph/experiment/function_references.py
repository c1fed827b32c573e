"""Find the values outside a function that it reads: globals, closure variables and attributes of modules."""

import ast
import contextlib
import dis
import importlib
import inspect
import os
import sysconfig
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Mapping
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

from neurograph.experiment.function_source import FunctionNode, walk_code

LIBRARY_DIRECTORIES = (Path(sysconfig.get_path("stdlib")), Path(__file__).parents[1])
LOG_TYPES = frozenset({list, dict, set, deque, defaultdict, OrderedDict, Counter})
WRITE_ONLY_METHODS = frozenset({"append", "appendleft", "extend", "add", "update", "clear"})
_MISSING = object()


class References(NamedTuple):
    values: dict[str, Any]  # by the expression that reads each, such as "config['lr']"
    modules: list[ModuleType]  # the user's own modules that those expressions go through


def is_library_path(path: str) -> bool:
    """Return True if `path` is in the standard library, in an installed package or in neurograph."""
    return (
        path.startswith("<frozen ")
        or not {"site-packages", "dist-packages"}.isdisjoint(Path(path).parts)
        or any(map(Path(path).is_relative_to, LIBRARY_DIRECTORIES))
    )


def is_library_module(module: ModuleType | None) -> bool:
    """Return True if `module` is not the user's own code. A notebook's `__main__` has a launcher's path, or none."""
    attributes = getattr(module, "__dict__", {})
    if attributes.get("__name__") == "__main__":
        return False
    if getattr(attributes.get("__spec__"), "origin", None) in ("built-in", "frozen"):
        return True
    return is_library_path(attributes.get("__file__") or next(iter(attributes.get("__path__", ())), ""))


def get_closure_values(function: FunctionType) -> dict[str, Any]:
    values = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with contextlib.suppress(ValueError):  # not assigned yet
            values[name] = cell.cell_contents
    return values


def find_references(function: FunctionType, definition: FunctionNode | None) -> References:
    """Return what `function` reads from outside itself.

    Given its `definition`, `config["lr"]` counts as that one entry, and a container that is only written to, such as
    a log, does not count. Without it, each variable that the function names counts whole.
    """
    variables = _collect_variables(function)
    references = References({}, [])
    statements = [] if definition is None else definition.body
    roots = statements if isinstance(statements, list) else [statements]
    nodes = [node for root in roots for node in ast.walk(root)]
    parents = {child: node for node in nodes for child in ast.iter_child_nodes(node)}
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            variables |= _resolve_import(node, function, references)
    name_nodes = [node for node in nodes if isinstance(node, ast.Name) and node.id in variables]
    for name_node in name_nodes:
        if isinstance(name_node.ctx, ast.Load):
            _add_reference(name_node, variables[name_node.id], parents, references)
    for name in variables.keys() - {name_node.id for name_node in name_nodes}:
        references.values[name] = variables[name]
    return references


def _collect_variables(function: FunctionType) -> dict[str, Any]:
    global_names = {
        instruction.argval
        for code in walk_code(function.__code__)
        for instruction in dis.get_instructions(code)
        if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME")
    }
    global_values = {name: function.__globals__[name] for name in global_names if name in function.__globals__}
    return global_values | get_closure_values(function)


def _resolve_import(
    node: ast.Import | ast.ImportFrom, function: FunctionType, references: References
) -> dict[str, Any]:
    """Return the variables that an import statement inside `function` binds."""
    variables = {}
    for alias in node.names:
        with contextlib.suppress(ImportError, AttributeError):  # the statement may be one that never runs
            if isinstance(node, ast.ImportFrom):
                module = importlib.__import__(node.module or "", function.__globals__, None, [alias.name], node.level)
                variables[alias.asname or alias.name] = getattr(module, alias.name)
            else:
                module = importlib.import_module(alias.name)
                bound_name = alias.asname or alias.name.partition(".")[0]
                variables[bound_name] = module if alias.asname else importlib.import_module(bound_name)
            if not is_library_module(module):
                references.modules.append(module)
    return variables


def _add_reference(node: ast.AST, value: Any, parents: dict[ast.AST, ast.AST], references: References) -> None:
    """Follow the attributes and constant keys that are looked up on `node`, and record the value that they reach."""
    while (lookup := _resolve_lookup(node, value, parents)) is not None:
        is_library_attribute = isinstance(value, ModuleType) and is_library_module(value)
        if isinstance(value, ModuleType) and not is_library_attribute:
            references.modules.append(value)
        if is_library_attribute and inspect.isroutine(lookup[1]) and lookup[1] is not os.getenv:
            value = (value.__name__, getattr(lookup[0], "attr", None))  # `np.random.rand` is bound to a random state
            node = lookup[0]
            break
        node, value = lookup
    if not _is_write_only(node, [value], parents):
        references.values[ast.unparse(node)] = value


def _resolve_lookup(node: ast.AST, value: Any, parents: dict[ast.AST, ast.AST]) -> tuple[ast.AST, Any] | None:
    """Return the expression that reads one stored member of `node`'s `value`, and that member; or None."""
    parent = parents.get(node)
    match parent:
        case ast.Call(func=callee, args=[ast.Constant(str(key)), *_]) if callee is node and value is os.getenv:
            return parent, os.environ.get(key)
        case ast.Subscript(slice=ast.Constant(key), ctx=ast.Load()) if isinstance(value, Mapping) and key in value:
            return parent, value[key]
        case ast.Attribute(attr="get") if isinstance(value, Mapping):
            match call := parents.get(parent):
                case ast.Call(func=callee, args=[ast.Constant(key), *_]) if callee is parent:
                    return call, [value[key]] if key in value else []
        case ast.Attribute(attr=name, ctx=ast.Load()) if isinstance(value, ModuleType):
            return parent, getattr(value, name, None)
        case ast.Attribute(attr=name, ctx=ast.Load()):
            member = inspect.getattr_static(value, name, _MISSING)
            if member is not _MISSING and not hasattr(type(member), "__get__"):  # a method may read all of `value`
                return parent, member
    return None


def _is_write_only(node: ast.AST, values: list[Any], parents: dict[ast.AST, ast.AST]) -> bool:
    """Return True if `node` is used as in `log.append(x)`, `log[key] = x` or `log[key].append(x)`.

    `values` are those that `node` may have. They must be built-in containers, whose methods have no other effect.
    """
    if not LOG_TYPES.issuperset(map(type, values)):
        return False
    match parent := parents.get(node):
        case ast.Subscript(value=container, ctx=ast.Store()) if container is node:
            return True
        case ast.Subscript(value=container) if container is node:
            return _is_write_only(parent, _collect_elements(values), parents)
        case ast.Attribute(attr="setdefault") if isinstance(call := parents.get(parent), ast.Call):
            return _is_write_only(call, _collect_elements(values), parents)
        case ast.Attribute(attr=name):
            return name in WRITE_ONLY_METHODS
    return False


def _collect_elements(containers: list[Any]) -> list[Any]:
    return [item for each in containers for item in (each.values() if isinstance(each, dict) else each)]
