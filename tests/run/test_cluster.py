"""`score --scheduler`, with two worker processes on loopback."""

import os
import shutil
import signal

import pytest
from distributed import Client, LocalCluster

from spatialboard_evaluator.run import bundle_scorer, cluster
from spatialboard_evaluator.run.cache import Cache
from tests.boards import snapshot
from tests.challenges.contest import IDS, contest, enter, finalize
from tests.commands import run
from tests.run.lab import answer, edit, measure, states, truth_file

pytestmark = pytest.mark.xdist_group("cluster")
# With no dashboard the scheduler still serves a health check, so that is kept on loopback too.
LOOPBACK = {
    "host": "127.0.0.1",
    "dashboard_address": None,
    "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"},
}


@pytest.fixture(scope="module")
def client():
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, memory_limit=0, **LOOPBACK) as workers,
        Client(workers, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def crowded(board):
    for n in range(12):
        answer(board, f"m{n}", n)
        measure(board, f"m{n}", 2 + n / 7)
    spoiled = answer(board, "spoiled", 3)
    spoiled.write_bytes(spoiled.read_bytes()[:-4] + b"oops")
    return board


def locally(board):
    twin = shutil.copytree(board, board.with_name("twin"))
    run("score", board=twin)
    return snapshot(twin / "results")


def on_cluster(board, client, **options):
    return run("score", "--scheduler", client.scheduler.address, board=board, **options)


def test_two_workers_give_the_bytes_of_a_local_run(crowded, client):
    expected = locally(crowded)
    assert on_cluster(crowded, client).err.count("2 of the workers: scoring with ") == 1
    assert snapshot(crowded / "results") == expected
    assert states(crowded)["spoiled"] == "does-not-open"
    done = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert len(done) == 2 and all(done.values())


def test_workers_score_the_live_and_the_final_part_as_a_local_run_does(tmp_path, client):
    board = contest(tmp_path / "board")
    for n in range(3):
        enter(board, f"m{n}", IDS[: 10 * n])
    twin = shutil.copytree(board, tmp_path / "twin")
    finalize(twin)
    finalize(board, "round-1", "--scheduler", client.scheduler.address)
    assert snapshot(board / "results") == snapshot(twin / "results")


def test_workers_use_their_own_private_folder_and_refuse_another_truth(crowded, client, tmp_path):
    expected = locally(crowded)
    theirs = shutil.copytree(crowded / ".private", tmp_path / "worker" / ".private")
    client.run(lambda: os.environ.update(SPATIALBOARD_PRIVATE=str(theirs)))
    try:
        edit(truth_file(theirs.parent), '"A"', '"B"')
        assert "is not the truth here" in on_cluster(crowded, client, expect=1).err
        assert not (crowded / "results").exists()
        edit(truth_file(theirs.parent), '"B"', '"A"')
        on_cluster(crowded, client)
    finally:
        client.run(lambda: os.environ.pop("SPATIALBOARD_PRIVATE"))
    assert snapshot(crowded / "results") == expected


def test_workers_refuse_to_score_with_other_code(crowded, client, monkeypatch):
    monkeypatch.setattr(bundle_scorer, "scoring_digest", lambda kind: "another version")
    assert "Install the same version" in on_cluster(crowded, client, expect=1).err
    assert not (crowded / "results").exists()


def test_the_same_bytes_when_a_worker_is_killed_midway(crowded, client, monkeypatch):
    expected = locally(crowded)
    victim = min(client.run(os.getpid).values())
    real, done = Cache.put, []

    def put(self, key, terms):
        done.append(key)
        if len(done) == 2:
            os.kill(victim, signal.SIGKILL)
        real(self, key, terms)

    monkeypatch.setattr(Cache, "put", put)
    on_cluster(crowded, client)
    assert victim not in client.run(os.getpid).values()
    assert snapshot(crowded / "results") == expected


def test_a_cluster_with_no_worker_is_not_waited_for_forever(crowded, monkeypatch):
    monkeypatch.setattr(cluster, "PATIENCE_SECONDS", 0.9)
    with LocalCluster(n_workers=0, **LOOPBACK) as empty:
        done = run("score", "--scheduler", empty.scheduler_address, board=crowded, expect=1)
    assert "has no worker" in done.err


@pytest.mark.parametrize(
    ("address", "said"),
    [("tcp://gpu.invalid:8786", "Use tls://"), ("gpu.invalid:1", "Use tls://"), ("", "such as")],
)
def test_an_open_channel_is_refused_before_connecting(board, monkeypatch, address, said):
    monkeypatch.setattr("distributed.Client", lambda *_, **__: pytest.fail("it connected"))
    assert said in run("score", "--scheduler", address, board=board, expect=1).err
