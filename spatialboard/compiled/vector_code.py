"""Turns a traced formula into LLVM's intermediate code for one pass over a frame.

The pass takes eight pixels at a time on every CPU, and the compiler may not reorder its sums.
Numba would leave both to its optimiser, and take a second for each formula.
"""

import pkgutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir

from spatialboard.compiled.machine_code import ENTRY
from spatialboard.compiled.tracing import Step

# Part of the cache's key. It is read at once, since an upgrade may replace the file.
SOURCE = pkgutil.get_data(__package__, "vector_code.py")
LANES = 8
# Rows are taken in pieces of this many pixels, after which a float32 sum is added to a float64 one.
_PIECE = 32 * LANES
# A CPU overlaps the work on several pixels only if each has a short chain of operations. So a piece
# goes through stages of at most this many cycles, which hand values on in the nearest cache.
_STAGE_CYCLES = 20
_CYCLES = {"/": 11, "sqrt": 14, "+": 3, "-": 3, "*": 3, "multiply-add": 4, "convert": 4}
_BIT, _BYTE, _INT32, _INT64 = map(ir.IntType, (1, 8, 32, 64))
_ARITHMETIC = {"+": "add", "-": "sub", "*": "mul", "/": "div"}
_OF_BITS = {"&": "and_", "|": "or_", "^": "xor", ">>": "ashr"}
_INTRINSICS = {"abs": "fabs", "sqrt": "sqrt", "multiply-add": "fmuladd"}


class Program(NamedTuple):
    steps: tuple[Step, ...]
    results: tuple[int, ...]
    # For each input: the number of values from one pixel of a row to the next.
    strides: tuple[int, ...]
    # Whether the results are summed, or else written to maps.
    sums: bool


def translated(program: Program) -> str:
    """entry(table, height, width), where the table has an address and a row's bytes per array.

    The inputs come first. Then comes a map for each result, or one (results, LANES) array of sums.
    """
    module = ir.Module()
    signature = ir.FunctionType(ir.VoidType(), [_INT64.as_pointer(), _INT64, _INT64])
    function = ir.Function(module, signature, ENTRY)
    code = ir.IRBuilder(function.append_basic_block())
    table, height, width = function.args
    arrays = len(program.strides) + (1 if program.sums else len(program.results))
    entries = [code.load(code.gep(table, [_INT64(at)])) for at in range(2 * arrays)]
    stages = _stages(program.steps)
    handed_on = {
        at: code.alloca(ir.VectorType(_held(program.steps[at].dtype), LANES), _PIECE // LANES)
        for at in _handed_on(program.steps, stages)
    }
    whole = code.and_(width, _INT64(-LANES))
    with _counting(code, _INT64(0), height, 1) as row:
        starts = [
            code.add(address, code.mul(row, step))
            for address, step in zip(entries[::2], entries[1::2], strict=True)
        ]
        with _counting(code, _INT64(0), whole, _PIECE) as first:
            end = code.add(first, _INT64(_PIECE))
            end = code.select(code.icmp_signed("<", end, whole), end, whole)
            for stage in range(max(stages) + 1):
                own = [at for at, each in enumerate(stages) if each == stage]
                _Loop(code, program, starts, LANES, own, handed_on).emit(first, end)
        _Loop(code, program, starts, 1, range(len(stages)), {}).emit(whole, width)
    code.ret_void()
    return str(module)


def _stages(steps: Sequence[Step]) -> list[int]:
    ready: list[tuple[int, int]] = []
    for step in steps:
        stage, cycles = max((ready[at] for at in step.operands), default=(0, 0))
        own = _CYCLES.get(step.operation, 1) if step.dtype[1] == "f" else 1
        ready.append((stage, cycles + own) if cycles + own <= _STAGE_CYCLES else (stage + 1, own))
    return [stage for stage, _ in ready]


def _handed_on(steps: Sequence[Step], stages: Sequence[int]) -> list[int]:
    """The steps that a later stage needs. It reads inputs and constants for itself."""
    uses = ((at, stage) for step, stage in zip(steps, stages, strict=True) for at in step.operands)
    return sorted({at for at, stage in uses if stages[at] < stage and steps[at].operands})


@contextmanager
def _counting(code: Any, start: Any, stop: Any, step: int) -> Iterator[Any]:
    """for index in range(start, stop, step)"""
    before, body, after = code.block, code.append_basic_block(), code.append_basic_block()
    code.cbranch(code.icmp_signed("<", start, stop), body, after)
    code.position_at_end(body)
    (index := code.phi(_INT64)).add_incoming(start, before)
    yield index
    index.add_incoming(following := code.add(index, _INT64(step)), code.block)
    code.cbranch(code.icmp_signed("<", following, stop), body, after)
    code.position_at_end(after)


def _element(dtype: str) -> Any:
    kind, size = dtype[1], int(dtype[2:])
    if kind == "f":
        return ir.FloatType() if size == 4 else ir.DoubleType()
    return _BIT if kind == "b" else ir.IntType(8 * size)


def _held(dtype: str) -> Any:
    """The type in which values are summed or handed on. A CPU's own "true" is −1 in 32 bits."""
    return _INT32 if dtype[1] == "b" else _element(dtype)


def _zero(vector: Any) -> Any:
    return ir.Constant(vector, None)


@dataclass
class _Loop:
    """Some of a program's steps, for some columns of one row."""

    code: Any
    program: Program
    # The row's address in each array.
    starts: Sequence[Any]
    lanes: int
    own: Sequence[int]
    handed_on: dict[int, Any]
    values: dict[int, Any] = field(default_factory=dict)

    def emit(self, first: Any, end: Any) -> None:
        code, (steps, results, strides, sums) = self.code, self.program
        due = {at: result for at, result in enumerate(results) if result in self.own}
        before, earlier, later = code.block, {}, {}
        with _counting(code, first, end, self.lanes) as self.column:
            if sums:
                earlier = {
                    at: code.phi(self.vector(_held(steps[r].dtype))) for at, r in due.items()
                }
            body, self.turn = code.block, code.udiv(code.sub(self.column, first), _INT64(LANES))
            for at in (at for at in self.handed_on if at in self.own):
                value, place = self.value(at), code.gep(self.handed_on[at], [self.turn])
                is_bool = steps[at].dtype[1] == "b"
                code.store(code.sext(value, self.vector(_INT32)) if is_bool else value, place)
            for at, result in due.items():
                if sums:
                    later[at] = self.added(earlier[at], result)
                else:
                    self.store(result, self.starts[len(strides) + at])
        finals = {at: code.phi(total.type) for at, total in later.items()}
        for at, total in later.items():
            for joined in earlier[at], finals[at]:
                joined.add_incoming(_zero(total.type), before)
                joined.add_incoming(total, body)
            wide = self.converted(finals[at], self.vector(ir.DoubleType()), signed=True)
            place = self.pointer(self.starts[-1], _INT64(at * LANES), 8, wide.type)
            code.store(code.fadd(code.load(place, align=1), wide), place, align=1)

    def vector(self, element: Any) -> Any:
        return ir.VectorType(element, self.lanes)

    def pointer(self, start: Any, index: Any, size: int, to: Any) -> Any:
        base = self.code.inttoptr(start, _BYTE.as_pointer())
        place = self.code.gep(base, [self.code.mul(index, _INT64(size))])
        return self.code.bitcast(place, to.as_pointer())

    def added(self, total: Any, at: int) -> Any:
        step = self.program.steps[at]
        if step.dtype[1] == "b":
            return self.code.sub(total, self.code.sext(self.value(at), total.type))
        if step.operation == "*":
            return self.intrinsic("fmuladd", step.dtype, [*map(self.value, step.operands), total])
        return self.code.fadd(total, self.value(at))

    def load(self, at: int, dtype: str) -> Any:
        code, stride, size = self.code, self.program.strides[at], int(dtype[2:])
        stored = _BYTE if dtype[1] == "b" else _element(dtype)
        if stride == 1:
            place = self.pointer(self.starts[at], self.column, size, self.vector(stored))
            value = code.load(place, align=1)
        else:
            place = self.pointer(self.starts[at], self.column, size * stride, stored)
            value = _zero(self.vector(stored))
            for lane in range(self.lanes):
                one = code.load(code.gep(place, [_INT64(lane * stride)]), align=1)
                value = code.insert_element(value, one, _INT32(lane))
        return code.icmp_unsigned("!=", value, _zero(value.type)) if dtype[1] == "b" else value

    def store(self, at: int, start: Any) -> None:
        code, value, dtype = self.code, self.value(at), self.program.steps[at].dtype
        value = code.zext(value, self.vector(_BYTE)) if dtype[1] == "b" else value
        code.store(value, self.pointer(start, self.column, int(dtype[2:]), value.type), align=1)

    def converted(self, value: Any, to: Any, *, signed: bool) -> Any:
        if isinstance(value.type.element, ir.IntType):
            return (self.code.sitofp if signed else self.code.uitofp)(value, to)
        widens = isinstance(to.element, ir.DoubleType)
        return (self.code.fpext if widens else self.code.fptrunc)(value, to)

    def intrinsic(self, name: str, dtype: str, operands: list[Any]) -> Any:
        module, name = self.code.module, f"llvm.{name}.v{self.lanes}f{8 * int(dtype[2:])}"
        if name not in module.globals:
            made = operands[0].type
            ir.Function(module, ir.FunctionType(made, [made] * len(operands)), name)
        return self.code.call(module.globals[name], operands)

    def value(self, at: int) -> Any:
        code, step = self.code, self.program.steps[at]
        if at in self.values:
            return self.values[at]
        if at in self.own or not step.operands:
            value = self.computed(step, [*map(self.value, step.operands)])
        else:
            value = code.load(code.gep(self.handed_on[at], [self.turn]))
            if step.dtype[1] == "b":
                value = code.icmp_signed("<", value, _zero(value.type))
        return self.values.setdefault(at, value)

    def computed(self, step: Step, operands: list[Any]) -> Any:
        code, (operation, dtype, sources, detail) = self.code, step
        made = self.vector(_element(dtype))
        if operation == "input":
            return self.load(detail, dtype)
        if operation == "constant":
            return ir.Constant(
                made, [made.element(np.frombuffer(detail, dtype).item())] * self.lanes
            )
        if operation == "convert":
            signed = self.program.steps[sources[0]].dtype[1] == "i"
            return self.converted(operands[0], made, signed=signed)
        if operation == "reinterpret":
            return code.bitcast(*operands, made)
        if operation == "widen":
            return code.sext(*operands, made)
        if operation == "where":
            return code.select(*operands)
        if operation in _ARITHMETIC:
            return getattr(code, "f" * (dtype[1] == "f") + _ARITHMETIC[operation])(*operands)
        if operation in _OF_BITS:
            return getattr(code, _OF_BITS[operation])(*operands)
        if operation in _INTRINSICS:
            return self.intrinsic(_INTRINSICS[operation], dtype, operands)
        # NaN differs from everything, and fails every other comparison.
        compare = code.fcmp_unordered if operation == "!=" else code.fcmp_ordered
        return compare(operation, *operands)
