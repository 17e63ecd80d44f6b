"""Choosing a device, and torch against NumPy: they agree to 1e-5 relative plus 1e-4."""

import sys
import warnings

import numpy as np
import pytest
import torch

from spatialboard.errors import UserError
from spatialboard.opening import open_board
from spatialboard_evaluator.scorers import devices, streaming
from spatialboard_evaluator.scorers.devices import CPU, choose_device
from spatialboard_evaluator.scorers.scorer import scorer_for
from spatialboard_evaluator.truth import read_truth
from tests.boards import add_task, new_board
from tests.scorers.test_dense import ALIGNMENTS, CAMERA, dense_task, noisy, points_of, random_depth
from tests.scoring import maps, torch_device, unit_items, unit_patches, unit_truth, values


@pytest.fixture(params=["cpu", *["cuda:0"] * torch.cuda.is_available()])
def assert_same(request):
    device = torch_device(request.param)

    def check(root, task, predictions):
        expected = pytest.approx(values(root, task, predictions), rel=1e-5, abs=1e-4)
        assert values(root, task, predictions, device=device) == expected

    return check


def mixed_frames(root, alignment, protocol=None):
    rng = np.random.default_rng(0)
    depths = [random_depth(rng, (480, 640)) for _ in range(4)]
    predicted = [noisy(rng, depth) for depth in depths]
    points = points_of(predicted[2], CAMERA).astype(np.float32)
    bundle = maps([predicted[0], predicted[1][::2, ::2].astype(np.float16), points, None], CAMERA)
    return dense_task(root, depths, alignment, protocol=protocol), bundle


@pytest.mark.parametrize("alignment", ALIGNMENTS)
def test_dense(tmp_path, assert_same, alignment):
    assert_same(tmp_path, *mixed_frames(tmp_path, alignment))


@pytest.mark.parametrize("kind", ["distance", "depth-order"])
@pytest.mark.parametrize("sampling", ["nearest", "bilinear", "median"])
def test_patches(tmp_path, assert_same, kind, sampling):
    rng, items = np.random.default_rng(0), unit_items(scenes=12, frames=8)
    truth = unit_truth(items, [1] * 96, answer=["1"] * 96, human=["1", "2"] * 48)
    task = add_task(new_board(tmp_path), "b/t", items, truth, kind=kind, sampling=sampling)
    bundle = unit_patches([1] * 96)
    bundle.z[:] = rng.normal(1, 0.5, bundle.z.shape)
    assert_same(tmp_path, task, bundle)


def test_matching(tmp_path, assert_same):
    items = [{"id": f"{i}", "split": "s", "sizes": [[80, 48]] * 2} for i in range(9)]
    line = {"depths": ["z.npy"] * 2, "intrinsics": [CAMERA] * 2, "pose": np.eye(4).tolist()}
    truth = [{"id": item["id"], **line} for item in items]
    task = add_task(new_board(tmp_path), "b/t", items, truth, kind="matching")
    np.save(tmp_path / ".private/truth/b/t/z.npy", random_depth(np.random.default_rng(0)))
    matches = np.random.default_rng(1).uniform(0, 50, (9, 5, 4)).astype(np.float32)
    assert_same(tmp_path, task, np.asarray(matches))


@pytest.mark.parametrize("protocol", [None, "moge"])
@pytest.mark.parametrize("alignment", ALIGNMENTS)
def test_a_batch_is_computed_without_reading_a_value_back(tmp_path, alignment, protocol):
    """torch's meta device has shapes and no data, so whatever would stall a GPU fails on it."""
    task, bundle = mixed_frames(tmp_path, alignment, protocol)
    truth = read_truth(open_board(tmp_path), task)
    scorer = scorer_for(truth, "default", torch_device("meta"))
    true = [scorer.device.staged(scorer.true_map(position)) for position in range(4)]
    sums = scorer.measure(scorer.read(scorer.tally(bundle), [0, 1, 2, 3], true))
    assert sums.is_meta and sums.shape[1] == 4


@pytest.mark.parametrize(("free", "sizes"), [(2**30, [4] * 5), (2**36, [18, 2]), (0, [1] * 20)])
def test_batches_fit_the_free_memory(free, sizes):
    assert [len(batch) for batch in streaming.batches([(1280, 720)] * 20, free)] == sizes


@pytest.fixture
def gpu(tmp_path, monkeypatch):
    """A machine with a driver's file, on which torch reports a working GPU."""
    (tmp_path / "nvidiactl").touch()
    monkeypatch.setattr(devices, "DRIVER_FILES", [tmp_path / "nvidiactl"])
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "current_device", lambda: 1)
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda _: "Card")
    monkeypatch.setattr(torch, "ones", lambda size, device: torch.zeros(size))
    devices._gpu_or_reason.cache_clear()
    yield monkeypatch
    devices._gpu_or_reason.cache_clear()


def test_a_gpu_has_the_index_that_old_torch_needs(gpu):
    chosen = choose_device("auto")
    assert chosen.description == "torch on Card" and chosen.cuda is torch.cuda
    # `mem_get_info` of torch 2.2 makes this very call, which raises for a bare "cuda".
    assert torch.cuda._utils._get_device_index(chosen.place) == 1


def test_torch_is_not_asked_without_a_sign_of_a_gpu(gpu, tmp_path):
    assert choose_device("cpu") is CPU
    gpu.setattr(devices, "DRIVER_FILES", [])
    assert choose_device("auto") is CPU
    (tmp_path / "nvidia-smi").touch(0o755)
    gpu.setenv("PATH", str(tmp_path))
    assert choose_device("auto") is not CPU
    gpu.setenv("CUDA_VISIBLE_DEVICES", "")
    assert choose_device("auto") is CPU


def old_driver():
    warnings.warn("CUDA initialization: The NVIDIA driver is too old. Update it.", stacklevel=1)
    return False


def no_kernels(size, device):
    raise RuntimeError("CUDA error: no kernel image is available\nFor debugging, do this.")


@pytest.mark.parametrize(
    ("owner", "name", "value", "reason"),
    [
        (sys.modules, "torch", None, "torch is not installed"),
        (vars(torch.backends.cuda), "is_built", lambda: False, "is a CPU-only build"),
        (vars(torch.cuda), "is_available", old_driver, "driver is too old)"),
        (vars(torch.cuda), "is_available", lambda: False, "finds no GPU"),
        (vars(torch), "ones", no_kernels, "no kernel image is available)"),
    ],
)
def test_an_unusable_gpu_is_explained(gpu, owner, name, value, reason):
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(owner, name, value)
        fallback = choose_device("auto")
        with pytest.raises(UserError) as refused:
            choose_device("cuda")
    assert fallback.is_numpy and reason in fallback.description and reason in str(refused.value)
