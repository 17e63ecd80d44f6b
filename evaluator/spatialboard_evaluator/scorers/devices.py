"""Where scores are computed: with NumPy on the CPU, or with torch on a GPU."""

import os
import shutil
import warnings
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from spatialboard.arrays import Array, Namespace, namespace
from spatialboard.errors import UserError

# The files that NVIDIA's and AMD's drivers create.
DRIVER_FILES = (Path("/dev/nvidiactl"), Path("/dev/kfd"))


@dataclass(frozen=True)
class Device:
    xp: Namespace
    # What the library takes as `device=`.
    place: Any
    # Completes the sentence "Scoring with ...".
    description: str
    # The module `torch.cuda`, if the device is a GPU.
    cuda: Any = None

    @property
    def is_numpy(self) -> bool:
        return self.xp is CPU.xp

    def array(self, values: Any, dtype: type[np.generic]) -> Array:
        """A copy of the host's values on this device."""
        return self.xp.asarray(np.array(values, dtype), device=self.place)

    def staged(self, array: Array) -> Array:
        """A NumPy array in host memory from which `sent` can copy without waiting."""
        if self.is_numpy:
            return array
        dtype = getattr(self.xp, array.dtype.name)
        tensor = self.xp.empty(array.shape, dtype=dtype, pin_memory=bool(self.cuda))
        tensor.numpy()[...] = array
        return tensor

    def sent(self, staged: Array) -> Array:
        return staged if self.is_numpy else staged.to(self.place, non_blocking=True)


CPU = Device(namespace(np.empty(0)), "cpu", "NumPy on the CPU")


def choose_device(name: str) -> Device:
    """Takes auto, cpu or cuda. torch is slow to import, so auto first looks for signs of a GPU."""
    if name not in ("auto", "cpu", "cuda"):
        raise UserError(f"The device should be 'auto', 'cpu' or 'cuda', not {name!r}.")
    if name == "cpu" or (name == "auto" and not _signs_of_a_gpu()):
        return CPU
    if isinstance(found := _gpu_or_reason(), Device):
        return found
    if name == "cuda":
        raise UserError(f"--device cuda: {found}. Or pass --device cpu.")
    return replace(CPU, description=f"{CPU.description}. The GPU is not used: {found}")


def _signs_of_a_gpu() -> bool:
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):
        return False
    return bool(shutil.which("nvidia-smi")) or any(path.exists() for path in DRIVER_FILES)


@cache
def _gpu_or_reason() -> Device | str:
    """Cached, because torch reports a problem with the driver only once per process."""
    advice = "Install a build of torch that suits the GPU and its driver, from pytorch.org"
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        try:
            import torch

            if not torch.backends.cuda.is_built():  # type: ignore[no-untyped-call]
                return f"torch {torch.__version__} is a CPU-only build. {advice}"
            warned.clear()
            if not torch.cuda.is_available():
                if warned:
                    return f"torch cannot use the driver ({_gist(warned[0].message)}). {advice}"
                return "torch finds no GPU. Check that `nvidia-smi` lists one"
            # Older versions of torch cannot tell the free memory of a device that has no index.
            place = torch.device("cuda", torch.cuda.current_device())
            # A build that has no kernels for this card fails only when it first computes.
            (one := torch.ones(1, device=place)).add(1).item()
            card = torch.cuda.get_device_name(place)
            return Device(namespace(one), place, f"torch on {card}", torch.cuda)
        except (ImportError, OSError, RuntimeError) as error:
            if isinstance(error, ModuleNotFoundError) and error.name == "torch":
                return f"torch is not installed. {advice}"
            return f"torch cannot compute on the GPU ({_gist(error)}). {advice}"


def _gist(message: object) -> str:
    return str(message).partition("\n")[0].partition(". ")[0]
