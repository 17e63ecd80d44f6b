"""A plug-in's kind with whole maps and fields of its own, registered within this process."""

import os
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

import spatialboard
from spatialboard import Item, Kind, Metric, PixelForm, Scorer, TaskSpec, TruthLine, invalid_share
from spatialboard.kinds import registry
from spatialboard.kinds.task_metrics import kind_of
from tests.boards import add_task, new_board
from tests.commands import run, table
from tests.run.lab import edit


class FlowItem(Item):
    needs = ("width", "height")
    tags: frozenset[str] = frozenset()


class FlowTruth(TruthLine):
    shift: float


class FlowSettings(TaskSpec):
    prior: float = 0


class FlowForm(PixelForm):
    name, shape = "flow", (2,)


class FlowScorer(Scorer):
    def score(self, predictions):
        means = self.floats([predictions(at).mean() for at in range(len(self.items))])
        bias = means - self.floats([line.shift + self.spec.prior for line in self.lines])
        invalid = self.xp.isnan(bias)
        return self.terms(SimpleNamespace(bias=self.xp.where(invalid, 0.0, bias), invalid=invalid))


KIND = Kind(
    name="flow",
    version=1,
    item=FlowItem,
    truth=FlowTruth,
    settings=FlowSettings,
    forms=(FlowForm(),),
    metrics=(
        Metric("size", "Size", "", "lower", 2, per_item=lambda flow: abs(flow.bias)),
        Metric("bias", "Bias", "", None, 2, per_item=lambda flow: flow.bias),
        invalid_share(""),
    ),
    ranked_by="size",
    scorer=f"{__name__}:FlowScorer",
)


@pytest.fixture
def flow(tmp_path, monkeypatch):
    monkeypatch.setitem(registry.BUILT_IN, "flow", f"{__name__}:KIND")
    items = [{"id": f"{n}", "split": "s", "width": 3 + n, "height": 2} for n in range(12)]
    truth = [{"id": item["id"], "shift": 2 + int(item["id"]) % 2} for item in items]
    return add_task(new_board(tmp_path), "b/flow", items, truth, kind="flow", prior=0)


def test_whole_maps_of_any_size_take_every_path(tmp_path, flow):
    outputs = {item.id: np.ones((item.height, item.width, 2)) for item in flow.items}
    (tmp_path / "out").mkdir()
    for name, output in outputs.items():
        np.save(tmp_path / "out" / f"{name}.npy", output)
    run(
        "pack", tmp_path / "out", "--task", flow.id, "--method", "f", "--owner", "a", board=tmp_path
    )
    with spatialboard.submit(flow.id, method="api", owner="a", board=tmp_path) as packing:
        for name, output in (outputs | {"0": None}).items():
            packing.add(name, output)
    run("score", board=tmp_path)
    found = table(tmp_path, flow.id)
    bias = found["s", "", "f", "bias"]
    assert bias["low"] < bias["value"] == -1.5 < bias["high"] < 0
    assert found["s", "", "api", "invalid"]["value"] == 8.33
    with pytest.raises(spatialboard.UserError, match=r"Item '11': .* where \(2, 14, 2\) is needed"):
        spatialboard.evaluate(outputs | {"11": outputs["0"]}, flow.id, board=tmp_path)

    edit(tmp_path / "benchmarks/b/benchmark.yml", "prior: 0", "prior: 1")
    assert "f: size 1.50 → 2.50" in run("score", board=tmp_path).out


def test_a_metric_with_no_direction_never_stands_for_the_task(tmp_path, flow):
    spec = flow.spec.model_copy(update={"metrics": ("bias", "invalid"), "ranked_by": "invalid"})
    assert kind_of(type(flow)(flow.benchmark, flow.name, spec)).headline == "invalid"


def test_a_set_gives_every_process_the_same_fingerprint():
    code = f"""from {__name__} import FlowItem
print(FlowItem(id="a", split="s", tags=list("abcdefgh")).depends_on()[-1])"""
    for seed in "12":
        environment = os.environ | {"PYTHONHASHSEED": seed, "PYTHONPATH": os.pathsep.join(sys.path)}
        printed = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
        assert printed.strip() == str(list("abcdefgh"))
