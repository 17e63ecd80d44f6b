"""A board's X25519 keys: the public ones in board.pub, the private ones in the private folder."""

import base64
import hashlib
import hmac
from pathlib import Path

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey

from spatialboard import atomic
from spatialboard.board.folder import PRIVATE_VARIABLE, Board
from spatialboard.errors import UserError
from spatialboard.text import open_text

PUBLIC_FILE = "board.pub"
_PREFIX = "x25519:"
_PREAMBLE = "# Public keys. Bundles are sealed to the first; any others are retired.\n"


def key_id(key: X25519PublicKey) -> str:
    return hashlib.sha256(key.public_bytes_raw()).hexdigest()[:16]


def public_keys(board: Board) -> dict[str, X25519PublicKey]:
    """By id: the current key first, then the retired ones from newest to oldest."""
    path = board.root / PUBLIC_FILE
    if not path.exists():
        return {}
    with open_text(path) as file:
        lines = [line for line in map(str.strip, file) if line and not line.startswith("#")]
    try:
        raw = [base64.b64decode(line.removeprefix(_PREFIX), validate=True) for line in lines]
        return {key_id(key): key for key in map(X25519PublicKey.from_public_bytes, raw)}
    except ValueError:
        raise UserError(f"{path}: holds a line that is not a key. Restore it from git.") from None


def current_key(board: Board) -> X25519PublicKey:
    for key in public_keys(board).values():
        return key
    raise UserError(
        f"{board.root / PUBLIC_FILE}: is missing, so this board has no key yet. "
        "Its maintainer makes one with `spatialboard init`."
    )


def private_key_file(board: Board, identifier: str) -> Path:
    return board.private / "keys" / f"{identifier}.pem"


def private_key(board: Board, identifier: str) -> X25519PrivateKey:
    path = private_key_file(board, identifier)
    fix = f"Restore it from your backup, or point ${PRIVATE_VARIABLE} at the folder that has it."
    try:
        key = serialization.load_pem_private_key(path.read_bytes(), password=None)
    except OSError as error:
        raise UserError(
            f"{path}: the private key cannot be read ({error.strerror}). {fix}"
        ) from None
    except (ValueError, TypeError):
        raise UserError(f"{path}: is not a private key. {fix}") from None
    if not isinstance(key, X25519PrivateKey) or key_id(key.public_key()) != identifier:
        raise UserError(f"{path}: is not the key that {PUBLIC_FILE} names. {fix}")
    return key


def require_private_keys(board: Board) -> None:
    """Retired keys too: anyone can seal to one, and must not find it missing in mid-run."""
    current, *retired = public_keys(board) or [key_id(current_key(board))]
    private_key(board, current)
    for position, identifier in enumerate(retired, start=2):
        try:
            private_key(board, identifier)
        except UserError as error:
            raise UserError(
                f"{error} It is a retired key. If it is lost for good, delete key number "
                f"{position} from {PUBLIC_FILE}; bundles sealed to it are then refused."
            ) from None


def new_key(board: Board, *, keep_retired: bool = True) -> str:
    """Makes a key pair the board's current one, and returns its id."""
    key = X25519PrivateKey.generate()
    identifier = key_id(key.public_key())
    retired = list(public_keys(board).values()) if keep_retired else []
    board.prepare_private()
    pem = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    # The private half first: a public key without it would take bundles that nobody can open.
    atomic.write(private_key_file(board, identifier), pem, mode=0o600)
    lines = [
        f"{_PREFIX}{base64.b64encode(public.public_bytes_raw()).decode()}\n"
        for public in (key.public_key(), *retired)
    ]
    atomic.write(board.root / PUBLIC_FILE, _PREAMBLE + "".join(lines))
    return identifier


def secret(board: Board, identifier: str, purpose: str) -> bytes:
    """A secret that every holder of the private key derives alike, and nobody else can."""
    key = private_key(board, identifier).private_bytes_raw()
    return hmac.digest(key, f"spatialboard {purpose}".encode(), "sha256")
