"""Predictions into a bundle, and a bundle back into predictions."""

import secrets
from collections.abc import Collection
from pathlib import Path
from typing import BinaryIO

from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey

from spatialboard import limits
from spatialboard.board.records import FORMAT
from spatialboard.board.submissions import Entry
from spatialboard.board.tasks import Task
from spatialboard.bundles import payloads
from spatialboard.bundles.envelope import SEAL_BYTES, Envelope, Header, read_envelope, seal
from spatialboard.bundles.keys import key_id
from spatialboard.bundles.refusals import Refusal
from spatialboard.predictions import FORMS, Maps, Patches, Predictions, accepts


def write_bundle(
    file: BinaryIO,
    predictions: Predictions,
    *,
    task: Task,
    track: str,
    method: str,
    owner: str,
    key: X25519PublicKey,
) -> None:
    header = Header(
        format=FORMAT,
        method=method,
        owner=owner,
        task=task.id,
        track=track,
        items=task.fingerprint,
        form=predictions.form,
        quantity=predictions.quantity if isinstance(predictions, Patches | Maps) else None,
        key=key_id(key),
        chunks=payloads.chunk_count(task, predictions.form),
        nonce=secrets.token_hex(16),
    )
    seal(file, header, payloads.encode(task, predictions), key)


def inspect_bundle(
    path: Path, entry: Entry, owner: str, task: Task, key_ids: Collection[str]
) -> Envelope:
    """All that can be checked without the private key. Raises a Refusal."""
    envelope = read_envelope(path)
    header = envelope.header
    if isinstance(entry.source, Path) and path.stat().st_size > limits.BUNDLE_IN_GIT_BYTES:
        raise Refusal("too-large")
    place = (entry.method, owner, entry.task, entry.track)
    if (header.method, header.owner, header.task, header.track) != place:
        raise Refusal("wrong-place")
    if header.items != task.fingerprint:
        raise Refusal("stale-items")
    if header.key not in key_ids:
        raise Refusal("unknown-key")
    if header.form not in FORMS[task.spec.kind]:
        raise Refusal("wrong-form")
    if header.form in ("patches", "maps") and not (
        header.quantity and accepts(task.spec.kind, task.spec.tracks[entry.track], header.quantity)
    ):
        raise Refusal("wrong-form")
    if header.chunks != payloads.chunk_count(task, header.form):
        raise Refusal("unreadable")
    most = payloads.most_chunk_bytes(task, header.form) + SEAL_BYTES
    if any(length > most for _, length in envelope.spans):
        raise Refusal("too-large")
    return envelope


def open_bundle(envelope: Envelope, task: Task, key: X25519PrivateKey) -> Predictions:
    return payloads.decode(task, envelope.header, lambda at: envelope.open_chunk(at, key))
