"""Dense bundles: their size, and the time to pack and to score them."""

import json
import shutil

import numpy as np
import yaml
from PIL import Image
from scipy.ndimage import distance_transform_edt

from perf import inputs, timing
from spatialboard.board.submissions import RemoteBundle
from spatialboard.metrics.dense import METRICS
from spatialboard.opening import open_board
from spatialboard.results.fingerprints import file_sha256
from spatialboard_evaluator.run.kept_bundles import kept_file
from tests.boards import add_task, new_board
from tests.commands import cells
from tests.real_frames import real_frame

TASK = "perf/dense"
SIZE = inputs.WIDTH, inputs.HEIGHT
INDOORS = {"depth_range": [0.001, 10]}
# Each one's alignment, and the task's settings.
TRACKS = {
    "Metric": ("none", {}),
    "Scale, to 10 m": ("scale", INDOORS),
    "Affine, to 10 m": ("affine", INDOORS),
    "Kept exactly": ("inverse-affine", {}),
}


def measure(folder, rng, large):
    _sizes(folder, rng)
    sources = {"true": [], "png": [], "predicted": []}
    for at in range(inputs.DISTINCT):
        true = _scene(rng)
        predicted = _enlarged(_guess(rng, true), 4, Image.BICUBIC)
        true[inputs.smooth(rng, 16) > 0.85] = 0
        for name, paths in sources.items():
            paths.append(folder / f"{name}-{at}.{'png' if name == 'png' else 'npy'}")
        np.save(sources["true"][-1], true)
        np.save(sources["predicted"][-1], predicted)
        Image.fromarray(np.round(1000 * true).astype("u2")).save(
            sources["png"][-1], compress_level=1
        )
    _one_method(folder, sources, (10, 100, 1000) if large else (10, 200))
    _many_methods(folder, sources, (10, 100) if large else (10, 50))


def _resized(depth, size, method=Image.BILINEAR):
    return np.array(Image.fromarray(depth).resize(size, method))


def _enlarged(depth, factor, method=Image.BILINEAR):
    return _resized(_resized(depth, [round(side / factor) for side in SIZE]), SIZE, method)


def _scene(rng):
    """A window of the real depth that scikit-image ships, with its holes filled."""
    depth = real_frame(rng.integers(100), rng.integers(140), 640, 360)[1]
    nearest = distance_transform_edt(depth == 0, return_distances=False, return_indices=True)
    return _resized(depth[tuple(nearest)].astype("f4") / 1000, SIZE)


def _guess(rng, true):
    return true * np.exp(0.15 * inputs.smooth(rng, 2))


def _sizes(folder, rng):
    depth = _guess(rng, true := _scene(rng))
    smooth, noise = _enlarged(depth, 4, Image.BICUBIC), rng.standard_normal(depth.shape, "f4")
    maps = {
        "Enlarged fourfold, bilinear": _enlarged(depth, 4),
        "Enlarged fourfold, bicubic": smooth,
        "Enlarged from 924×520": _enlarged(depth, 1280 / 924),
        "With noise of 0.03 %": smooth * (1 + 3e-4 * noise),
        "With noise of 0.3 %": smooth * (1 + 3e-3 * noise),
        "With noise of 0.3 %, in float16": (smooth * (1 + 3e-3 * noise)).astype("f2"),
    }
    timing.heading("A bundle's size, as a share of its maps' in float32", "Maps", *TRACKS)
    np.save(folder / "true.npy", true)
    for name, predicted in maps.items():
        np.save(folder / "predicted.npy", predicted)
        shares = []
        for alignment, settings in TRACKS.values():
            files = [folder / "true.npy"], [folder / "predicted.npy"]
            root, _ = _board(folder, *files, 2, tracks={"t": {"alignment": alignment}}, **settings)
            _pack(root, "m")
            shares.append(f"{_fetched(root, 'm') / (2 * 4 * depth.size):.0%}".replace("%", " %"))
        timing.row(name, *shares)


def _one_method(folder, sources, sizes):
    found = {"Plain loop": {}, "`pack`": {}, "`score`": {}}
    for size in sizes:
        root, true = _board(folder, sources["true"], sources["predicted"], size)
        found["Plain loop"][size] = plain = timing.script(
            "plain_dense", folder / "maps", true, "none", "whole", *inputs.CAMERA
        )
        found["`pack`"][size] = _pack(root, "m", repeats=2)
        share = _fetched(root, "m") / (size * 4 * SIZE[0] * SIZE[1])
        found["`score`"][size] = _score(root, 1, repeats=3)
        table = cells(timing.command("table", TASK, "--board", root, "--format", "csv").output)
        decimals = {metric.name: metric.decimals for metric in METRICS}
        for name, value in json.loads(plain.output).items():
            printed = table["test", "", "m", name]["value"]
            if abs(printed - round(value, decimals[name])) > 1.01 * 10 ** -decimals[name]:
                raise SystemExit(f"{name} is {printed}, and the plain loop's is {value}.")
    title = f"Bundles of smooth 1280×720 maps, at {100 * share:.0f} % of their size"
    timing.heading(title, "Work", *(f"{n:,} frames" for n in sizes), "Per further frame", "Faster")
    for name, timings in found.items():
        timing.compared(name, sizes, timings, found["Plain loop"] if "score" in name else None)


def _many_methods(folder, sources, sizes):
    found = {1: {}, 20: {}}
    for size in sizes:
        root, _ = _board(folder, sources["png"], sources["predicted"], size)
        for methods in range(1, max(found) + 1):
            _pack(root, f"m{methods}")
            _fetched(root, f"m{methods}")
            if methods in found:
                found[methods][size] = _score(root, methods, repeats=2)
    columns = (*(f"{size:,} frames" for size in sizes), "Per further frame and method")
    timing.heading("`score` again, with PNG truth", "Methods", *columns)
    for methods, timings in found.items():
        timing.row(methods, *timings.values(), f"{timing.a_frame(timings) / methods:.3g} ms")


def _board(folder, truths, predictions, size, **settings):
    """Gives its root and its folder of true maps. The predictions are in `maps`, beside it."""
    shutil.rmtree(root := folder / "board", ignore_errors=True)
    ids, suffix = [f"{at:05}" for at in range(size)], truths[0].suffix
    unit = {"scale": 1000} if suffix == ".png" else {}
    add_task(
        new_board(root, hosts=["example.org"]),
        TASK,
        [{"id": name, "split": "test", "width": SIZE[0], "height": SIZE[1]} for name in ids],
        [{"id": name, "depth": f"maps/{name}{suffix}", **unit} for name in ids],
        kind="dense",
        **settings,
    )
    inputs.link_frames(predictions, folder / "maps", ids)
    return root, inputs.link_frames(truths, root / ".private/truth" / TASK / "maps", ids)


def _pack(root, method, **options):
    reading = (root.parent / "maps", "--task", TASK, "--quantity", "depth", "--board", root)
    return timing.command("pack", *reading, "--method", method, "--owner", method, **options)


def _fetched(root, method):
    """Puts the new bundle where `score` keeps one that it has downloaded, and gives its size."""
    (bundle,) = (*root.glob(".packed/*.sealed"), *root.glob(f"submissions/{method}/*.sealed"))
    url = f"https://example.org/{method}"
    remote = RemoteBundle(task=TASK, url=url, sha256=file_sha256(bundle))
    kept = kept_file(open_board(root), TASK, remote.track, remote.sha256)
    kept.parent.mkdir(parents=True, exist_ok=True)
    bundle.rename(kept)
    described = {"name": method, "owner": method, "bundles": [remote.model_dump()]}
    (root / "submissions" / method / "submission.yml").write_text(yaml.safe_dump(described))
    return kept.stat().st_size


def _score(root, methods, **options):
    def forget_scores():
        shutil.rmtree(root / "results", ignore_errors=True)
        shutil.rmtree(root / ".private/cache" / TASK / "default", ignore_errors=True)

    found = timing.command("score", "--board", root, before=forget_scores, **options)
    if found.output.count(": scored") != methods:
        raise SystemExit(found.output)
    return found
