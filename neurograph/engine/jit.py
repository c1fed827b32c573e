"""How kernels, and the pieces that they are made of, are compiled.

Optimising each kernel once, as a whole, halves the time to compile. That leans on private parts of Numba.
"""

import functools
from collections.abc import Callable, Hashable
from typing import Any

import numba
from llvmlite import binding as llvm
from llvmlite import ir
from numba import types
from numba.core import codegen, compiler

from neurograph.engine.cache import keep_on_disk
from neurograph.errors import OptionError

# No fastmath, which deletes NaN checks. No reference counting (_nrt), so a kernel is handed all of its memory.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_JIT_DISABLED_AT_IMPORT = bool(numba.config.DISABLE_JIT)  # numba.njit then returns plain functions


def require_jit() -> None:
    """Raise OptionError if Numba's compiler is disabled: kernels use LLVM intrinsics, which Python cannot run."""
    if _JIT_DISABLED_AT_IMPORT or numba.config.DISABLE_JIT:
        raise OptionError(
            "NUMBA_DISABLE_JIT is set, but this call runs compiled code that has no Python equivalent. "
            "Unset NUMBA_DISABLE_JIT, or set it to 0, before importing numba or neurograph."
        )


class Kernel[T]:
    """A function that is compiled at its first call with each precision and width, and then kept on disk.

    Numba takes longer to tell the types of a call's arguments than a small network takes to run. So the caller names
    the `variant`, which must decide all of those types. Every array must be contiguous.
    """

    def __init__(self, function: Callable[..., T]) -> None:
        self.dispatcher = numba.njit(pipeline_class=_compiling_into(_Whole), **_OPTIONS)(function)
        self._entries: dict[Hashable, Callable[..., T]] = {}
        if not _JIT_DISABLED_AT_IMPORT:
            keep_on_disk(self.dispatcher)

    def __call__(self, variant: Hashable, *arguments: Any) -> T:
        if variant not in self._entries:
            require_jit()
            kinds = map(numba.typeof, arguments)  # a read-only table needs no code of its own
            signature = (kind.copy(readonly=False) if isinstance(kind, types.Array) else kind for kind in kinds)
            self._entries[variant] = self.dispatcher.compile(tuple(signature))
        return self._entries[variant](*arguments)


def helper[F: Callable](function: F) -> F:
    """Compile `function` into each place that calls it. Python must not call it."""
    return numba.njit(no_cpython_wrapper=True, pipeline_class=_compiling_into(_Piece), **_OPTIONS)(function)


def routine[F: Callable](function: F) -> F:
    """Like `helper`, but kept apart and called, so that its loops have the registers to themselves."""
    return numba.njit(no_cpython_wrapper=True, pipeline_class=_compiling_into(_Routine), **_OPTIONS)(function)


class _Piece(codegen.JITCodeLibrary):
    """Numba would optimise a piece and make machine code of it, and then again for each caller up to the kernel."""

    INLINING = "alwaysinline"  # not by Numba's forceinline: it types each operator anew for each set of options

    def add_ir_module(self, module: ir.Module) -> None:
        for function in module.functions:
            if function.blocks and "neurograph" in function.name:
                function.attributes.add(self.INLINING)
        super().add_ir_module(module)

    def _optimize_final_module(self) -> None:
        self._shared_module = self._final_module.clone()  # what callers link to
        for shared, own in zip(self._shared_module.functions, self._final_module.functions, strict=True):
            if not own.is_declaration:
                shared.linkage, own.linkage = "linkonce_odr", "available_externally"


class _Routine(_Piece):
    INLINING = "noinline"


class _Whole(codegen.JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if function.linkage == llvm.Linkage.linkonce_odr:
                function.linkage = "internal"  # so that no other kernel's copy can be taken for it
        tuning = llvm.create_pipeline_tuning_options(speed_level=3)
        tuning.loop_vectorization = True
        builder = llvm.create_pass_builder(self._codegen._tm, tuning)
        builder.getModulePassManager().run(self._final_module, builder)


@functools.cache
def _compiling_into(library: type[codegen.JITCodeLibrary]) -> type[compiler.Compiler]:
    class Compiler(compiler.Compiler):
        def __init__(self, typing_context: Any, target_context: Any, _: None, *others: Any) -> None:
            code = library(target_context.codegen(), "neurograph")
            code.enable_object_caching()
            super().__init__(typing_context, target_context, code, *others)

    return Compiler
