"""Compile a function with numba for one instruction set, to an object file with a plain entry point.

`@njit` always targets the host, and then 256-bit vectors are not AVX2: LLVM still uses 32 registers and VNNI. So each
instruction set gets a code generator of its own, which also covers whatever numba inlines into the function.

The entry point is `void step(int64 *record, int64 *bases)`. A record is the entry point's own address followed by
its arguments: one word for an integer, and slot, offset, rows, columns and stride for a matrix. A step ends by jumping
to the next record's entry point, or returns if that is 0.
"""

import functools
import itertools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeAlias

import llvmlite.binding as llvm
from llvmlite import ir
from numba import types
from numba.core import codegen, compiler, config
from numba.core.registry import cpu_target

from frodolab.errors import UnsupportedError
from frodolab.simd.isa import Isa, architecture
from frodolab.simd.lock import compiling


class Matrix(NamedTuple):
    itemsize: int
    stride: int | None = None  # if it is known when compiling


# An argument is an integer (None), a matrix, or a tuple of one of these.
Kind: TypeAlias = "Matrix | tuple[Kind, ...] | None"
Signature: TypeAlias = tuple[Kind, ...]

_WORD = ir.IntType(64)
_STEP = ir.FunctionType(ir.VoidType(), [_WORD.as_pointer(), _WORD.as_pointer()])


class _Codegen(codegen.JITCPUCodegen):  # type: ignore[misc]
    _library_class = codegen.AOTCodeLibrary

    def __init__(self, isa: Isa) -> None:
        self._isa = isa
        super().__init__(f"frodolab.{isa.name}")

    def _init(self, module: Any) -> None:
        """numba sets itself up for the host. Then the target's machine takes the place of the host's."""
        super()._init(module)
        llvm.initialize_all_targets()
        llvm.initialize_all_asmprinters()
        isa, x86 = self._isa, architecture(self._isa.triple) == "x86_64"
        # Without this hint LLVM splits vpdpwssd into two instructions, which halves the throughput.
        hints = {"fast-dpwssd"} if "avx512vnni" in isa.features else set()
        self._tm_features = ",".join(f"+{name}" for name in sorted(isa.features | hints))
        self._tm = llvm.Target.from_triple(isa.triple).create_target_machine(
            cpu="x86-64" if x86 else "generic",
            features=self._tm_features,
            opt=config.OPT,
            reloc="static" if x86 else "default",
            codemodel="jitdefault",
            jit=True,
        )
        self._target_data = self._tm.target_data
        self._data_layout = str(self._target_data)

    def _create_empty_module(self, name: str) -> Any:
        module = super()._create_empty_module(name)
        if self._data_layout:  # before that, it is the module of numba's own engine
            module.triple = self._isa.triple
        return module

    def _pass_builder(self, **options: Any) -> Any:
        """Routines are vectorised by hand, so LLVM's vectoriser would only bloat their scalar edges."""
        return super()._pass_builder(**{**options, "loop_vectorize": False})

    def _add_module(self, module: Any) -> None:
        """The code goes to an object file, not into this generator's engine."""


_codegen = functools.cache(_Codegen)


def build(function: Callable[..., None], isa: Isa, signature: Signature, symbol: str) -> Any:
    """Return a finished numba library in which `symbol` is the entry point."""
    if config.DISABLE_JIT:
        raise UnsupportedError("frodolab's kernels cannot be compiled while NUMBA_DISABLE_JIT is set. Unset it.")
    flags = compiler.Flags()
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
    flags.nrt = False  # a routine cannot allocate
    flags.error_model = "numpy"
    with compiling():
        library = _codegen(isa).create_library(symbol)
        arguments = tuple(map(_numba_type, signature))
        contexts = cpu_target.typing_context, cpu_target.target_context
        result = compiler.compile_extra(*contexts, function, arguments, types.none, flags, {}, library)
        library.get_function(result.fndesc.llvm_func_name).add_function_attribute("alwaysinline")
        library.add_ir_module(_entry_point(result, library, signature, symbol))
        library.get_function(result.fndesc.llvm_func_name).linkage = "internal"
        library.finalize()
    return library


def _numba_type(kind: Kind) -> Any:
    if isinstance(kind, Matrix):
        return types.Array(types.Integer(f"uint{8 * kind.itemsize}"), 2, "A", aligned=False)
    return types.int64 if kind is None else types.UniTuple(_numba_type(kind[0]), len(kind))


def _entry_point(result: Any, library: Any, signature: Signature, symbol: str) -> Any:
    context, described = result.target_context, result.fndesc
    module = library.create_ir_module(symbol)
    step = ir.Function(module, _STEP, symbol)
    builder = ir.IRBuilder(step.append_basic_block())
    record, bases = step.args
    positions = (builder.gep(record, [_WORD(i)]) for i in itertools.count(1))
    words = map(builder.load, positions)
    values = [_decode(context, builder, kind, words, bases) for kind in signature]
    body = context.declare_function(module, described)
    context.call_conv.call_function(builder, body, described.restype, described.argtypes, values)

    following = next(positions)
    target = builder.load(following)
    with builder.if_then(builder.icmp_unsigned("==", target, _WORD(0))):
        builder.ret_void()
    builder.call(builder.inttoptr(target, _STEP.as_pointer()), [following, bases], tail="musttail")
    builder.ret_void()
    return module


def _decode(context: Any, builder: Any, kind: Kind, words: Iterator[Any], bases: Any) -> Any:
    if kind is None:
        return next(words)
    if not isinstance(kind, Matrix):
        items = [_decode(context, builder, item, words, bases) for item in kind]
        return context.make_tuple(builder, _numba_type(kind), items)
    slot, offset, rows, cols, stride = itertools.islice(words, 5)
    array = context.make_array(_numba_type(kind))(context, builder)
    data = builder.inttoptr(builder.add(builder.load(builder.gep(bases, [slot])), offset), array.data.type)
    itemsize = _WORD(kind.itemsize)
    strides = [stride if kind.stride is None else _WORD(kind.stride), itemsize]
    context.populate_array(array, data=data, shape=[rows, cols], strides=strides, itemsize=itemsize, meminfo=None)
    return array._getvalue()
