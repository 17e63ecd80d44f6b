"""Compiles LLVM's intermediate code for this CPU, keeps the result on disk, and loads it.

Loading needs only llvmlite. Numba's own cache would need Numba, which takes ten times as long to
start.
"""

import ctypes
import hashlib
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
import platformdirs
from llvmlite import binding

from spatialboard import atomic

# The name under which each piece of code exports its one function.
ENTRY = "entry"
_CHECKSUM_BYTES = 32
_compiling = threading.Lock()
# By digest: the engine that owns the code's memory, and the function's address.
_loaded: dict[str, tuple[Any, int]] = {}


def cache_folder() -> Path:
    return platformdirs.user_cache_path("spatialboard") / "compiled"


def load(source: str, translate: Callable[[], str], arguments: Sequence[Any]) -> Any:
    """A function that takes these ctypes, returns nothing, and lets other threads run meanwhile.

    `translate` gives its intermediate code, and is called only if the cache lacks it. The cache is
    keyed by `source`, which must hold everything that this code depends on.
    """
    with _compiling:
        digest = hashlib.sha256(repr((source, _processor())).encode()).hexdigest()
        if digest not in _loaded:
            machine = _machine()
            path = cache_folder() / digest
            code = _read(path) or _written(path, machine.emit_object(_parsed(translate())))
            engine = binding.create_mcjit_compiler(binding.parse_assembly(""), machine)
            engine.add_object_file(binding.ObjectFileRef.from_data(code))
            engine.finalize_object()
            _loaded[digest] = engine, engine.get_function_address(ENTRY)
    return ctypes.CFUNCTYPE(None, *arguments)(_loaded[digest][1])


@cache
def _processor() -> tuple[str, str, str, str]:
    """A cluster's nodes may share a home folder and differ in their CPUs."""
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    features = ""
    # LLVM cannot list them on every system, and then goes by the CPU's name.
    with suppress(RuntimeError):
        features = binding.get_host_cpu_features().flatten()
    triple, name = binding.get_process_triple(), binding.get_host_cpu_name()
    return triple, name, features, llvmlite.__version__


def _machine() -> Any:
    triple, name, features, _ = _processor()
    target = binding.Target.from_triple(triple)
    return target.create_target_machine(name, features, opt=3, jit=True)


def _parsed(text: str) -> Any:
    module = binding.parse_assembly(text)
    module.verify()
    # LLVM would end the process when it loads code that calls a function it cannot find.
    for function in module.functions:
        if function.is_declaration and not function.name.startswith("llvm."):
            raise RuntimeError(f"Compiled code must stand alone, but it calls {function.name}.")
    return module


def _checksum(path: Path, code: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + code).digest()


def _read(path: Path) -> bytes | None:
    with suppress(OSError):
        stored = path.read_bytes()
        if stored[:_CHECKSUM_BYTES] == _checksum(path, code := stored[_CHECKSUM_BYTES:]):
            return code
    return None


def _written(path: Path, code: bytes) -> bytes:
    """Where nothing can be written, each process compiles for itself."""
    with suppress(OSError), atomic.replacing(path, mode=0o644, durable=False) as file:
        file.write(_checksum(path, code) + code)
    return code
