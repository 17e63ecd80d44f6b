"""A wheel of the code that is running, made with no build tool and no network.

A commit may be unpushed or private, and a clone may have changed since it was installed. These
files are neither.
"""

import base64
import csv
import hashlib
import io
import stat
import tomllib
import zipfile
from collections.abc import Iterator, Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from spatialboard import shipped
from spatialboard.new_board.starter_files import benchmark_files

_PACKAGES = ("spatialboard", "spatialboard_evaluator", "spatialboard_generator")
_SHIPPED = "spatialboard/_shipped"
_WHEEL = "Wheel-Version: 1.0\nGenerator: spatialboard\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


def own_wheel() -> tuple[str, bytes]:
    """Its file name and content. The version ends in a digest, so pip tells two of them apart."""
    settings = tomllib.loads((shipped.ROOT / "pyproject.toml").read_text("utf-8"))
    project, files = settings["project"], _files(settings)
    version = f"{project['version']}+h{hashlib.sha256(_record(files)).hexdigest()[:10]}"
    info = f"spatialboard-{version}.dist-info"
    scripts = "".join(f"{name} = {target}\n" for name, target in project["scripts"].items())
    files |= {
        f"{info}/METADATA": _metadata(project, version).encode(),
        f"{info}/WHEEL": _WHEEL.encode(),
        f"{info}/entry_points.txt": f"[console_scripts]\n{scripts}".encode(),
    }
    files[f"{info}/RECORD"] = _record(files) + f"{info}/RECORD,,\n".encode()
    with zipfile.ZipFile(content := io.BytesIO(), "w") as wheel:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)
            entry.create_system, entry.external_attr = 3, (stat.S_IFREG | 0o644) << 16
            wheel.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return f"spatialboard-{version}-py3-none-any.whl", content.getvalue()


def _files(settings: Mapping[str, Any]) -> dict[str, bytes]:
    """The same from a checkout as from an installed wheel."""
    paths: dict[str, Path] = {}
    for package in _PACKAGES:
        spec = find_spec(package)
        assert spec and spec.origin
        paths |= dict(_below(Path(spec.origin).parent, package))
    paths |= dict(_below(shipped.ROOT / "site_src", f"{_SHIPPED}/site_src"))
    single = settings["tool"]["hatch"]["build"]["targets"]["wheel"]["force-include"]
    paths |= {target: shipped.ROOT / source for source, target in single.items()}
    files = {name: path.read_bytes() for name, path in paths.items()}
    files |= {f"{_SHIPPED}/{name}": content for name, content in benchmark_files().items()}
    return dict(sorted(files.items()))


def _below(folder: Path, prefix: str) -> Iterator[tuple[str, Path]]:
    for path in folder.iterdir():
        if path.name.startswith(".") or path.name in ("__pycache__", "_shipped"):
            continue
        if path.is_dir():
            yield from _below(path, f"{prefix}/{path.name}")
        else:
            yield f"{prefix}/{path.name}", path


def _metadata(project: Mapping[str, Any], version: str) -> str:
    fields = [
        ("Metadata-Version", "2.1"),
        ("Name", project["name"]),
        ("Version", version),
        ("Summary", project["description"]),
        ("License", project["license"]),
        ("Requires-Python", project["requires-python"]),
        *(("Requires-Dist", need) for need in project["dependencies"]),
    ]
    for extra, needs in project["optional-dependencies"].items():
        fields.append(("Provides-Extra", extra))
        for need, _, marker in (each.partition(";") for each in needs):
            also = f"({marker.strip()}) and " if marker else ""
            fields.append(("Requires-Dist", f"{need}; {also}extra == '{extra}'"))
    return "".join(f"{name}: {value}\n" for name, value in fields)


def _record(files: Mapping[str, bytes]) -> bytes:
    rows = csv.writer(text := io.StringIO(), lineterminator="\n")
    for name, data in files.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=")
        rows.writerow([name, f"sha256={digest.decode()}", len(data)])
    return text.getvalue().encode()
