"""This module describes x86-64, with AVX2 and AVX-512. `portable.py` documents each member."""

from collections.abc import Callable, Iterator, Mapping, Set
from typing import TYPE_CHECKING, ClassVar

from llvmlite import binding, ir

from frodolab.simd.targets import x86_keccak
from frodolab.simd.targets.amx import AMX
from frodolab.simd.targets.portable import I32, InstructionSet, Target, Value

if TYPE_CHECKING:
    from frodolab.simd.tile import Emitter

_AVX2 = frozenset({"avx", "avx2"})
AVX512 = _AVX2 | {"avx512f", "avx512bw", "avx512dq", "avx512vl"}
_BMI = frozenset({"bmi", "bmi2"})
_ICE_LAKE = _BMI | {"aes", "vaes", "avx512vnni", "avx512vbmi"}
_MULTIPLY_PAIRS = {32: ("avx512bw", "llvm.x86.avx512.pmaddw.d.512"), 16: ("avx2", "llvm.x86.avx2.pmadd.wd")}


class X86(Target):
    """X86 is the architecture of Intel's and AMD's CPUs."""

    machine, title = "x86_64", "x86-64"
    sets = (
        InstructionSet("avx512", AVX512, _ICE_LAKE, lanes=32, registers=32, matrix_unit=AMX),
        InstructionSet("avx2-vaes", _AVX2 | {"aes", "vaes"}, _BMI | {"avxvnni"}, lanes=16),
        InstructionSet("avx2", _AVX2, _BMI | {"aes"}, lanes=16),
    )
    capabilities: ClassVar = {
        "vnni": {"avx512vnni", "avxvnni"},
        "rotations": {"avx512vl"},
        "byte permutations": {"avx512vbmi"},
        "row prefetching": {"vaes"},  # no feature says so, but VAES marks the cores from Zen 3 on
    }

    llvm_cpu, relocation = "x86-64", "static"
    intrinsics: ClassVar = {
        "avx512f": r"llvm\.x86\.(avx512|aesni\.\w+\.512)|vpternlog",
        "vaes": r"llvm\.x86\.aesni\.\w+\.256",
        "avx2": r"llvm\.x86\.avx2",
        "aes": r"llvm\.x86\.aesni",
    }

    least_no_ops = 340  # every such core issues four in a cycle, less a margin for the measurement
    program_counter = 168

    usual_features = AVX512 | _ICE_LAKE
    stack_growth: ClassVar[Mapping[str, Callable[[str], int]]] = {
        r"(?:pushq?|callq?)\t()": lambda _: 8,
        r"subq\t\$(\d+), %rsp": int,
        r"(?:addq|andq)\t\$-(\d+), %rsp": int,
    }
    red_zone = 128

    def host_features(self) -> set[str]:
        try:
            found = {name for name, present in binding.get_host_cpu_features().items() if present}
        except RuntimeError:
            return set()
        return found if "aes" in found else found - {"vaes"}

    def llvm_hints(self, features: Set[str]) -> set[str]:
        """Return the hint without which LLVM splits vpdpwssd into two instructions, at half the throughput."""
        return {"fast-dpwssd"} if features & self.capabilities["vnni"] else set()

    def c_flags(self, features: Set[str]) -> list[str]:
        return ["-march=x86-64", *(f"-m{feature}" for feature in sorted(features))]

    def register_class(self, features: Set[str], bits: int) -> str | None:
        return "v" if 128 <= bits <= (512 if "avx512f" in features else 256 if "avx" in features else 128) else None

    def vector_registers(self, features: Set[str]) -> list[str]:
        return [f"xmm{i}" for i in range(32 if "avx512f" in features else 16)]

    def joins_pairs(self, features: Set[str], lanes: int) -> bool:
        return lanes in _MULTIPLY_PAIRS and _MULTIPLY_PAIRS[lanes][0] in features

    def dot(self, e: "Emitter", sums: Value, a: Value, b: Value) -> Value:
        """Emit vpdpwssd, or else vpmaddwd and an addition."""
        lanes = sums.type.count
        if not self.joins_pairs(e.features, lanes):
            return super().dot(e, sums, a, b)
        wide = e.recast(sums, 32)
        if "avx512vnni" not in e.features:
            return e.recast(e.ir.add(wide, e.intrinsic(_MULTIPLY_PAIRS[lanes][1], wide.type, a, b)), 16)
        if "fast-dpwssd" in e.features:
            return e.recast(e.intrinsic(f"llvm.x86.avx512.vpdpwssd.{16 * lanes}", wide.type, wide, a, b), 16)
        binding.initialize_native_asmparser()  # a user's @njit function is compiled without the hint
        kind = ir.FunctionType(wide.type, [wide.type, a.type, b.type])
        return e.recast(e.ir.asm(kind, "vpdpwssd $3, $2, $0", "=v,0,v,v", [wide, a, b], side_effect=False), 16)

    def narrow(self, e: "Emitter", low: Value, high: Value) -> Value:
        """Emit two masks and vpackusdw for AVX2, where LLVM would take five shuffles."""
        if low.type.count != 16 or "avx2" not in e.features:
            return super().narrow(e, low, high)
        mask = e.hidden(e.splat(I32(0xFFFF), 8))
        return e.intrinsic("llvm.x86.avx2.packusdw", low.type, *(e.ir.and_(e.recast(x, 32), mask) for x in (low, high)))

    def look_up(self, e: "Emitter", table: Value, indices: Value) -> Value:
        return e.intrinsic("llvm.x86.avx512.permvar.hi.512", table.type, table, indices)

    def aes_name(self, features: Set[str]) -> str:
        return super().aes_name(features) if "aes" not in features else "VAES" if "vaes" in features else "AES-NI"

    def aes_lanes(self, features: Set[str]) -> int:
        return 8 if not features >= {"aes", "vaes"} else 32 if "avx512f" in features else 16

    def aes_round(self, e: "Emitter", state: Value, key: Value, last: bool) -> Value:
        if "aes" not in e.features:
            return super().aes_round(e, state, key, last)
        lanes = state.type.count
        name = "llvm.x86.aesni.aesenc" + ("last" if last else "") + (f".{16 * lanes}" if lanes > 8 else "")
        state, key = e.recast(state, 64), e.recast(key, 64)
        return e.recast(e.intrinsic(name, state.type, state, key), 16)

    def keccak(self, e: "Emitter", words: list[Value], round_constants: Value) -> list[Value] | None:
        vector, registers = words[0].type, 25 + x86_keccak.SPARE
        if "avx512vl" not in e.features or vector.count not in (2, 4, 8):
            return None
        binding.initialize_native_asmparser()
        prototype = ir.FunctionType(ir.LiteralStructType([vector] * registers), [*[vector] * 25, round_constants.type])
        constraints = ",".join([*["=v"] * registers, *map(str, range(25)), "r"])
        text = x86_keccak.permutation(vector.count)
        results = e.ir.asm(prototype, text, constraints, [*words, round_constants], side_effect=False)
        return [e.ir.extract_value(results, i) for i in range(25)]

    def disassembled(self, code: bytes, address: int) -> Iterator[tuple[int, str, str]]:
        import iced_x86

        formatter = iced_x86.Formatter(iced_x86.FormatterSyntax.INTEL)
        formatter.hex_prefix, formatter.hex_suffix, formatter.uppercase_hex = "0x", "", False
        formatter.space_after_operand_separator, formatter.show_branch_size = True, False
        for each in iced_x86.Decoder(64, code, ip=address):
            yield each.ip, formatter.format_mnemonic(each), formatter.format_all_operands(each)

    def clearing(self, features: Set[str]) -> list[str]:
        lines = ["vzeroall"] if "avx" in features else [f"pxor\t%xmm{i}, %xmm{i}" for i in range(16)]
        if "avx512f" in features:
            lines += [f"vpxord\t%xmm{i}, %xmm{i}, %xmm{i}" for i in range(16, 32)]
            lines += [f"kxorw\t%k{i}, %k{i}, %k{i}" for i in range(8)]
        general = "eax", "ecx", "edx", "esi", "edi", "r8d", "r9d", "r10d", "r11d"
        return lines + [f"xorl\t%{name}, %{name}" for name in general]
