"""This module loads compiled routines into this process. They are never unloaded."""

import functools
from typing import Any, TypeAlias

import llvmlite.binding as llvm
from numba.core import codegen
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys

from frodolab.simd.compile.compiler import Signature
from frodolab.simd.compile.lock import compiling
from frodolab.simd.compile.routine import ObjectFile, Routine, object_file
from frodolab.simd.isa import HOST_TRIPLE, Isa

_Wanted: TypeAlias = tuple[Routine, Isa, Signature]
ObjectFiles: TypeAlias = dict[_Wanted, ObjectFile]

_files: ObjectFiles = {}
_addresses: dict[_Wanted, int] = {}


def entry_point(routine: Routine, isa: Isa, signature: Signature) -> int:
    """Return the routine's address. On first use the routine is compiled, or read from the cache."""
    wanted = routine, isa, signature
    if wanted not in _addresses:
        with compiling():
            if wanted not in _addresses:
                _files[wanted] = _files.get(wanted) or object_file(routine, isa, signature)
                _addresses[wanted] = load(_files[wanted])
    return _addresses[wanted]


@functools.cache
def entry_point_of(file: ObjectFile) -> int:
    """Load a user's compiled function and return its address. The function may call numba's runtime."""
    with compiling():
        cpu_target.target_context.refresh()
        rtsys.initialize(cpu_target.target_context)
        return load(file)


def object_files() -> ObjectFiles:
    """Return the object files of this process's routines, so that another process can run exactly the same code."""
    return dict(_files)


def provide(files: ObjectFiles) -> None:
    """Accept the `object_files` of another process, to be loaded instead of compiling or reading the cache."""
    _files.update(files)


@functools.cache
def _engine() -> Any:
    codegen.initialize_llvm()
    machine = llvm.Target.from_triple(HOST_TRIPLE).create_target_machine(jit=True)
    return llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)


def load(file: ObjectFile) -> int:
    """Load an object file into this process, and return the address of its entry point."""
    _engine().add_object_file(llvm.ObjectFileRef.from_data(file.code))
    _engine().finalize_object()
    return int(_engine().get_function_address(file.symbol))
