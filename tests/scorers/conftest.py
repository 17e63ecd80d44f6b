import warnings
from functools import partial

import pytest
import torch

from spatialboard_evaluator.scorers.devices import CPU
from tests import scoring


@pytest.fixture(autouse=True)
def no_floating_point_warning_reaches_the_user():
    with warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)
        yield


@pytest.fixture(params=["numpy", "torch-cpu", *["torch-cuda:0"] * torch.cuda.is_available()])
def device(request):
    """torch on the CPU runs the same code as on a GPU, apart from pinned memory and events."""
    library, _, place = request.param.partition("-")
    return CPU if library == "numpy" else scoring.torch_device(place)


@pytest.fixture
def evaluated(device):
    return partial(scoring.evaluated, device=device)


@pytest.fixture
def values(device):
    return partial(scoring.values, device=device)
