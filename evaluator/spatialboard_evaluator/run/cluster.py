"""A Dask cluster as the executor that scores bundles."""

import pickle
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, Future
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from typing import Any
from urllib.parse import urlsplit

from spatialboard.errors import UserError
from spatialboard_evaluator.run.bundle_scorer import Verdict
from spatialboard_evaluator.run.failures import NotScored
from spatialboard_evaluator.run.plan import Say
from spatialboard_evaluator.run.workers import Workers
from spatialboard_evaluator.scorers.devices import choose_device

# How long a scheduler may take to answer, and how long it may be without a worker.
PATIENCE_SECONDS = 30.0
_LOOPBACK = ("127.0.0.1", "::1", "localhost")
# A worker stands for one GPU, however many threads it was started with.
_ONE_AT_A_TIME = threading.Lock()


def _run_job(pickled: bytes) -> object:
    """The bytes come from the maintainer's own `score`; a bundle inside them is only data."""
    with _ONE_AT_A_TIME:
        return pickle.loads(pickled)()


@dataclass(frozen=True)
class _Remote(Executor):
    """Sends each call as bytes, because unpickling it reads the truth, which a scheduler lacks."""

    executor: Executor

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> "Future[Any]":
        return self.executor.submit(_run_job, pickle.dumps(partial(fn, *args, **kwargs)))


@contextmanager
def cluster_workers(address: str, device: str, say: Say) -> Iterator[Workers]:
    """Asks for no resource, since a task that names one that no worker has waits forever."""
    _require_private_channel(address)
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise UserError("--scheduler needs Dask. Install it: pip install distributed") from None
    try:
        client = Client(address, timeout=PATIENCE_SECONDS, set_as_default=False)
    except (OSError, TypeError, ValueError) as error:
        raise UserError(f"--scheduler {address}: cannot connect ({error}).") from None
    lost = f"--scheduler {address}: has gone away. No result was changed; run `score` again."
    alone_since: float | None = None

    def check() -> None:
        nonlocal alone_since
        if client.status != "running":
            raise UserError(lost)
        alone_since = None if client.nthreads() else alone_since or time.monotonic()
        if alone_since and time.monotonic() - alone_since > PATIENCE_SECONDS:
            raise UserError(f"--scheduler {address}: has no worker. Start one for each GPU.")

    @cache
    def announce() -> None:
        # A worker that cannot answer is left out here. Its first bundle will report the reason.
        found = client.run(lambda: choose_device(device).description, on_error="ignore")
        for description, count in sorted(Counter(found.values()).items()):
            say(f"{count} of the workers: scoring with {description}.")

    def result(future: "Future[list[Verdict]]") -> list[Verdict]:
        try:
            return future.result()
        except KilledWorker:
            return [NotScored("failed", "every worker that took it died")]
        except CancelledError:
            raise UserError(lost) from None
        except UserError as error:
            raise UserError(*(f"A worker cannot score: {p}" for p in error.problems)) from None

    try:
        width = max(8, 2 * len(client.nthreads()))
        yield Workers(
            _Remote(client.get_executor(pure=False)), device, announce, width, check, result
        )
    finally:
        client.close()


def _require_private_channel(address: str) -> None:
    try:
        parts = urlsplit(address if "://" in address else f"tcp://{address}")
        is_whole = bool(parts.hostname and parts.port)
    except ValueError:
        is_whole = False
    if not is_whole:
        raise UserError(f"--scheduler {address}: should be an address such as tls://HOST:8786.")
    if parts.scheme != "tls" and (parts.scheme != "tcp" or parts.hostname not in _LOOPBACK):
        raise UserError(
            f"--scheduler {address}: is neither encrypted nor authenticated, and what workers "
            "send back gives the truth away. Use tls://, or tcp://127.0.0.1 on one machine."
        )
