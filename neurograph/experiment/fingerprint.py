"""A digest of data, graphs and settings that is the same in every process and in every version of Python."""

import copyreg
import enum
import functools
import hashlib
import io
import logging
import numbers
import sys
import threading
import uuid
from collections.abc import Iterable, Iterator, Mapping, MappingView
from types import CodeType, FunctionType, GetSetDescriptorType, MemberDescriptorType, MethodType, ModuleType
from typing import Any

import networkx as nx
import numpy as np

from neurograph.experiment.function_references import (
    find_references,
    get_closure_values,
    is_library_module,
    is_library_path,
)
from neurograph.experiment.function_source import find_function_node, format_function_node

SCALAR_TYPES = frozenset({str, bytes, bool, int, float, complex, range, type(None), type(...)})
CONTAINER_TYPES = (list, tuple, dict, set, frozenset)
# Output and synchronisation, whose state cannot affect a run; and descriptors, whose values the instance holds.
STATELESS_TYPES = (
    io.IOBase,
    logging.Logger,
    type(threading.Lock()),
    type(threading.RLock()),
    GetSetDescriptorType,
    MemberDescriptorType,
)


def compute_fingerprint(value: Any) -> str:
    """Return a digest that changes with anything in `value`, or read by its functions, that can affect a run."""
    return _Hasher().compute_digest(value).hex()[:20]


def find_user_modules(value: Any) -> set[ModuleType]:
    """Return the user's own modules that define or hold something that `value` depends on."""
    hasher = _Hasher()
    hasher.compute_digest(value)
    return hasher.user_modules


class _Hasher:
    def __init__(self) -> None:
        self.user_modules: set[ModuleType] = set()
        self._digests: dict[int, tuple[bytes, Any]] = {}  # by id; holding the object keeps its id from being reused

    def compute_digest(self, value: Any) -> bytes:
        if isinstance(value, np.generic):
            value = value.item() if type(value.item()) in SCALAR_TYPES else repr(value)
        if type(value) in SCALAR_TYPES:
            return hashlib.sha256(ascii(value).encode()).digest()
        if id(value) in self._digests:
            return self._digests[id(value)][0]
        self._digests[id(value)] = (b"cycle", value)  # a function may refer to itself
        digest = hashlib.sha256()
        if type(value) is np.ndarray and not value.dtype.hasobject:
            digest.update(f"{value.dtype}{value.shape}".encode())
            digest.update(value.ravel().view(np.uint8).data)
        else:
            for part in self._get_parts(value):
                digest.update(f"{part!a}\0".encode() if type(part) in SCALAR_TYPES else self.compute_digest(part))
        self._digests[id(value)] = (digest.digest(), value)
        return digest.digest()

    def _get_parts(self, value: Any) -> Iterable[Any]:
        if isinstance(value, CONTAINER_TYPES):
            subclass_state = None if type(value) in CONTAINER_TYPES else (type(value), getattr(value, "__dict__", None))
            return subclass_state, getattr(value, "default_factory", None), *self._get_items(value)
        if isinstance(value, nx.Graph):
            return _get_graph_parts(value)
        if isinstance(value, FunctionType):
            return self._get_function_parts(value)
        if isinstance(value, CodeType):
            return _get_bytecode_parts(value)
        if isinstance(value, ModuleType):
            return self._get_module_parts(value)
        if isinstance(value, type):
            return self._get_class_parts(value)
        if isinstance(value, MethodType):
            return value.__func__, value.__self__
        if isinstance(value, functools.partial):
            return value.func, value.args, value.keywords
        if isinstance(value, staticmethod | classmethod):
            return type(value), value.__func__
        if isinstance(value, property):
            return [value.fget]
        if isinstance(value, functools.cached_property):
            return [value.func]
        if isinstance(value, enum.Enum):
            return type(value).__name__, value.name, value.value
        if isinstance(value, STATELESS_TYPES) or value is sys.stdout or value is sys.stderr:
            return ["stateless"]
        if _is_library_object(type(value)) and (parts := self._get_library_instance_parts(value)) is not None:
            return parts
        return _get_pickled_parts(value)

    def _get_items(self, value: Any) -> Iterable[Any]:
        if isinstance(value, set | frozenset):
            return "set", *sorted(map(self.compute_digest, value))
        if isinstance(value, Mapping):
            return "mapping", *(part for item in value.items() for part in item)
        return "sequence", *value

    def _get_library_instance_parts(self, value: Any) -> Iterable[Any] | None:
        """Return the contents of a library's object whose pickle is missing, incomplete or not reproducible."""
        if "__wrapped__" in getattr(value, "__dict__", ()):  # functools.cache, numba.njit
            return type(value), value.__wrapped__
        if isinstance(value, Mapping | MappingView):
            return self._get_items(value)
        if isinstance(value, np.ndarray):
            return value.shape, value.tolist()
        if hasattr(value, "to_numpy") and hasattr(value, "shape"):  # a table or a column, but not a Timestamp
            labels = [list(getattr(value, axis, ())) for axis in ("columns", "index")]
            return getattr(value, "name", None), labels, np.asarray(value)
        if isinstance(value, np.dtype | numbers.Number):
            return [repr(value)]
        return None

    def _get_function_parts(self, function: FunctionType) -> Iterable[Any]:
        code = function.__code__
        defaults = (function.__defaults__, function.__kwdefaults__)
        if _is_generated(function):
            return code.co_name, defaults
        if is_library_path(code.co_filename):
            name = (function.__globals__.get("__name__", "").partition(".")[0], code.co_qualname)
            if "<locals>" in code.co_qualname:  # made by a factory or a decorator, whose arguments it holds
                return name, defaults, _sort_items(get_closure_values(function))
            return name
        self._note_module(sys.modules.get(function.__module__))
        definition = find_function_node(function)
        references = find_references(function, definition)
        self.user_modules.update(references.modules)
        body = code if definition is None else format_function_node(definition)
        return body, defaults, vars(function), _sort_items(references.values)

    def _get_module_parts(self, module: ModuleType) -> Iterable[Any]:
        if is_library_module(module):
            return [module.__name__]
        self._note_module(module)
        return _sort_items({name: member for name, member in vars(module).items() if not name.startswith("__")})

    def _get_class_parts(self, cls: type) -> Iterable[Any]:
        if _is_library_object(cls):
            return cls.__module__.partition(".")[0], cls.__qualname__
        self._note_module(sys.modules.get(cls.__module__))
        if issubclass(cls, enum.Enum):
            return cls.__name__, list(cls)
        members = {name: member for name, member in vars(cls).items() if _is_user_member(name, member)}
        return cls.__name__, cls.__bases__, _sort_items(members)

    def _note_module(self, module: ModuleType | None) -> None:
        if module is not None and not is_library_module(module):
            self.user_modules.add(module)


def _get_graph_parts(G: nx.Graph) -> Iterable[Any]:
    """Return the parts of `G` in order, since the order of the edges decides which gets which initial weight."""
    node_indices = {node: index for index, node in enumerate(G)}
    endpoints = np.array([(node_indices[u], node_indices[v]) for u, v in G.edges()], np.int64)
    node_attributes = _number_ties((attributes for _, attributes in G.nodes(data=True)), "bias_tie")
    edge_attributes = _number_ties((attributes for _, _, attributes in G.edges(data=True)), "tie")
    return _sort_items(G.graph), list(G), endpoints, node_attributes, edge_attributes


def _number_ties(members: Iterable[Mapping[str, Any]], tie_key: str) -> list[Any]:
    """Return the members' attributes as one flat list, with each tie label replaced by its order of appearance."""
    tie_indices: dict[Any, int] = {}
    parts = []
    for member_index, member in enumerate(members):
        attributes = dict(member)
        if (label := attributes.pop(tie_key, None)) is not None:
            attributes[tie_key] = tie_indices.setdefault(label, len(tie_indices))
        if attributes:
            parts += [member_index, len(attributes), *_sort_items(attributes)]
    return parts


def _sort_items(mapping: Mapping[Any, Any]) -> list[Any]:
    """Return the keys and values of `mapping` alternately, in the order of the keys' text."""
    return [part for key in sorted(mapping, key=str) for part in (key, mapping[key])]


def _get_bytecode_parts(code: CodeType) -> Iterable[Any]:
    """Identify a function that has no source. Equal bytes may mean other instructions in another version of Python."""
    variables = (code.co_names, code.co_varnames, code.co_freevars)
    return sys.implementation.cache_tag, code.co_code, code.co_exceptiontable, code.co_consts, variables


def _get_pickled_parts(value: Any) -> Iterable[Any]:
    """Return the class and the state of `value`, by the pickle protocol, which also covers slots and C types."""
    try:
        reducer = copyreg.dispatch_table.get(type(value))
        reduction = reducer(value) if reducer else value.__reduce_ex__(4)
    except Exception:
        if _is_library_object(type(value)) or not hasattr(value, "__dict__"):
            return [uuid.uuid4().hex]  # its state is unknown, as a generator's is, so it must never match
        return type(value), vars(value)
    if isinstance(reduction, str):  # a global name, as of a built-in function
        return type(value), getattr(value, "__module__", None), reduction
    # Items are given as iterators.
    return type(value), *(list(part) if isinstance(part, Iterator) else part for part in reduction)


def _is_library_object(cls: type) -> bool:
    return is_library_module(sys.modules.get(cls.__module__))


def _is_generated(function: FunctionType) -> bool:
    """Return True if `function` is a method that `dataclass` or `namedtuple` compiled from a template."""
    module_name = function.__globals__.get("__name__", "")
    return function.__code__.co_qualname.startswith("__create_fn__") or module_name.startswith("namedtuple_")


def _is_user_member(name: str, member: Any) -> bool:
    """Return False for what Python adds to a class, which differs between its versions."""
    if name.startswith(("__annotate", "_abc_")):
        return False
    if not (name.startswith("__") and name.endswith("__")):
        return True
    if isinstance(member, FunctionType):
        function = getattr(member, "__wrapped__", member)
        return not isinstance(function, FunctionType) or not (
            _is_generated(function) or is_library_path(function.__code__.co_filename)
        )
    return name == "__call__"
