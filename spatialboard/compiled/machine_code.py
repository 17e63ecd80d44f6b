"""Compiles LLVM's intermediate code for this CPU, keeps the result on disk, and loads it.

Loading needs only llvmlite. Numba's own cache would need Numba, which takes ten times as long to
start.
"""

import ctypes
import hashlib
import os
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


def load(source: str, translate: Callable[[], str], arguments: Sequence[Any]) -> Any:
    """A function that takes these ctypes, returns nothing, and lets other threads run meanwhile.

    `translate` gives its intermediate code, and is called only if the cache lacks it. The cache is
    keyed by `source`, which must hold everything that this code depends on.
    """
    with _compiling:
        digest = hashlib.sha256(repr((source, _processor())).encode()).hexdigest()
        if digest not in _loaded:
            machine = _machine()
            if not (code := _read(digest)):
                _write(digest, code := machine.emit_object(_parsed(translate())))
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


def _path(digest: str) -> Path:
    folder = platformdirs.user_cache_path("spatialboard")
    # For a user with no home it would lie in the current folder, where a board could bring code.
    if not folder.is_absolute():
        raise FileNotFoundError(folder)
    return folder / "compiled" / digest


def _checksum(digest: str, code: bytes) -> bytes:
    return hashlib.sha256(digest.encode() + code).digest()


def _read(digest: str) -> bytes | None:
    """None unless the file is whole, and is the user's own or the administrator's."""
    with suppress(OSError, RuntimeError), _path(digest).open("rb") as file:
        checksum, code = file.read(_CHECKSUM_BYTES), file.read()
        owner = os.fstat(file.fileno()).st_uid
        if (owner == 0 or owner == os.geteuid()) and checksum == _checksum(digest, code):
            return code
    return None


def _write(digest: str, code: bytes) -> None:
    """Where nothing can be written, each process compiles for itself."""
    with (
        suppress(OSError, RuntimeError),
        atomic.replacing(_path(digest), mode=0o644, durable=False) as file,
    ):
        file.write(_checksum(digest, code) + code)
