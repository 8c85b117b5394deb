"""This module defines the routine through which a program calls a C function."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from frodolab.simd.compile.compiler import Matrix, Signature
from frodolab.simd.compile.routine import Array, Body, Routine, routine
from frodolab.simd.isa import Isa
from frodolab.simd.ops import Defined
from frodolab.simd.tile import Emitter, Value, operation


@operation
def _call(function: Any, *groups: Any) -> Defined:
    def emit(e: Emitter, address: Value, *tuples: Value) -> None:
        arguments = []
        for kind, items in zip(groups, tuples, strict=True):
            for item in cgutils.unpack_tuple(e.ir, items):
                is_matrix = isinstance(kind.dtype, types.Array)
                arguments.append(e.context.make_array(kind.dtype)(e.context, e.ir, item).data if is_matrix else item)
        prototype = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments])
        e.ir.call(e.ir.inttoptr(address, prototype.as_pointer()), arguments)

    return types.none, emit


@routine
def _call_c(isa: Isa, has_integers: bool) -> Body:
    def with_pointers(function: int, matrices: tuple[Array, ...]) -> None:
        _call(function, matrices)

    def with_both(function: int, matrices: tuple[Array, ...], integers: tuple[int, ...]) -> None:
        _call(function, matrices, integers)

    return with_both if has_integers else with_pointers


def c_caller(signature: Signature) -> tuple[Routine, Signature]:
    """Return the routine that calls a C function with these arguments, and the routine's own signature.

    The routine's first argument is the address of the C function.
    """
    matrices = tuple(Matrix(1) for kind in signature if kind is not None)
    integers = signature[len(matrices) :]
    return _call_c(bool(integers)), (None, matrices, integers) if integers else (None, matrices)
