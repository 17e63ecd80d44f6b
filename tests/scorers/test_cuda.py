"""The GPU path against the CPU's. Across devices, scores agree to 1e-5 relative plus 1e-4."""

import numpy as np
import pytest
import torch

from spatialboard.board.folder import open_board
from spatialboard.errors import UserError
from spatialboard.predictions import Matches
from spatialboard_evaluator.scorers import streaming
from spatialboard_evaluator.scorers.registry import scorer_for
from spatialboard_evaluator.truth import read_truth
from tests.boards import add_task, new_board
from tests.scorers.test_dense import ALIGNMENTS, CAMERA, dense_task, noisy, points_of, random_depth
from tests.scoring import maps, unit_items, unit_patches, unit_truth, values

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")


def assert_same(root, task, predictions):
    on_cpu = values(root, task, predictions)
    on_gpu = values(root, task, predictions, device="cuda")
    assert on_gpu.keys() == on_cpu.keys()
    np.testing.assert_allclose(list(on_gpu.values()), list(on_cpu.values()), rtol=1e-5, atol=1e-4)


def mixed_frames(root, alignment):
    rng = np.random.default_rng(0)
    depths = [random_depth(rng, (480, 640)) for _ in range(4)]
    predicted = [noisy(rng, depth) for depth in depths]
    points = points_of(predicted[2], CAMERA).astype(np.float32)
    bundle = maps([predicted[0], predicted[1][::2, ::2].astype(np.float16), points, None], CAMERA)
    return dense_task(root, depths, alignment), bundle


@needs_gpu
@pytest.mark.parametrize("alignment", ALIGNMENTS)
def test_dense(tmp_path, alignment):
    assert_same(tmp_path, *mixed_frames(tmp_path, alignment))


@needs_gpu
@pytest.mark.parametrize("kind", ["distance", "depth-order"])
@pytest.mark.parametrize("sampling", ["nearest", "bilinear", "median"])
def test_patches(tmp_path, kind, sampling):
    rng, items = np.random.default_rng(0), unit_items(scenes=12, frames=8)
    truth = unit_truth(items, [1] * 96, answer=["1"] * 96, human=["1", "2"] * 48)
    task = add_task(new_board(tmp_path), "b/t", items, truth, kind=kind, sampling=sampling)
    bundle = unit_patches([1] * 96)
    bundle.z[:] = rng.normal(1, 0.5, bundle.z.shape)
    assert_same(tmp_path, task, bundle)


@needs_gpu
def test_matching(tmp_path):
    items = [{"id": f"{i}", "split": "s", "sizes": [[80, 48]] * 2} for i in range(9)]
    line = {"depths": ["z.npy"] * 2, "intrinsics": [CAMERA] * 2, "pose": np.eye(4).tolist()}
    truth = [{"id": item["id"], **line} for item in items]
    task = add_task(new_board(tmp_path), "b/t", items, truth, kind="matching")
    np.save(tmp_path / ".private/truth/b/t/z.npy", random_depth(np.random.default_rng(0)))
    matches = np.random.default_rng(1).uniform(0, 50, (9, 5, 4)).astype(np.float32)
    assert_same(tmp_path, task, Matches(matches))


@pytest.mark.parametrize("alignment", ALIGNMENTS)
def test_a_batch_is_computed_without_reading_a_value_back(tmp_path, alignment):
    """torch's meta device has shapes and no data, so whatever would stall a GPU fails on it."""
    task, bundle = mixed_frames(tmp_path, alignment)
    truth = read_truth(open_board(tmp_path), task)
    scorer = type(scorer_for(truth, "default", "cpu"))(truth, "default", torch.device("meta"))
    batch = scorer.read(bundle, np.full((4, 4), np.nan), None, [0, 1, 2, 3])
    means = scorer.measure("depth", batch)
    assert (
        means["silog"].is_meta
        and means["silog"].shape == (2, 4)
        and means["point_rel"].shape == (1, 4)
    )


def test_batches_fit_the_free_memory(monkeypatch):
    def sizes_with(free):
        monkeypatch.setattr(torch.cuda, "mem_get_info", lambda _: (free, 2 * free))
        return [len(b) for b in streaming.batches([(1280, 720)] * 20, torch.device("cuda"))]

    assert sizes_with(2**30) == [4] * 5
    assert sizes_with(2**36) == [18, 2]
    assert sizes_with(2**20) == [1] * 20


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without CUDA")
def test_asking_for_a_missing_gpu_is_an_error(tmp_path):
    task, bundle = mixed_frames(tmp_path, "none")
    with pytest.raises(UserError, match="no GPU"):
        values(tmp_path, task, bundle, device="cuda")
