"""Strict records from YAML and JSON, with errors that name the field and the fix."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import Annotated, Any, TypeVar

import yaml
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)
from pydantic_core import to_jsonable_python

from spatialboard import limits
from spatialboard.errors import UserError, suggestion
from spatialboard.text import open_text, plain_key

FORMAT = 1
MOST_NODES = 100_000
DEEPEST = 32
_RESERVED = re.compile(r"(con|prn|aux|nul|com[0-9¹²³]|lpt[0-9¹²³]) *(\..*)?", re.IGNORECASE)

R = TypeVar("R", bound=BaseModel)

# Scalars stay text until a field's type asks for more, so `1.10`, `007` and `no` survive.
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


class Record(BaseModel):
    model_config = ConfigDict(  # Before 2.10, pydantic reserves names such as `model_version`.
        extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True, protected_namespaces=()
    )

    @model_validator(mode="before")
    @classmethod
    def _as_people_write(cls, data: Any) -> Any:
        """A field left blank is a field left out, and 'Open weights' is `open_weights`."""
        if not isinstance(data, dict):
            return {} if data is None else data
        fields = {plain_key(str(key)): value for key, value in data.items()}
        if len(fields) != len(data):
            raise ValueError("a field is given twice, in two spellings. Keep one")
        return {key: value for key, value in fields.items() if value is not None}


def _known_format(value: Any) -> int:
    if str(value) != str(FORMAT):
        raise ValueError(
            f"format {value} is unknown; this version reads format {FORMAT}. Upgrade spatialboard"
        )
    return FORMAT


def matching(pattern: str, wanted: str) -> AfterValidator:
    """A check that text fits a pattern, with the pattern put into words for the error."""
    fits = re.compile(pattern).fullmatch

    def check(value: str) -> str:
        if not fits(value):
            raise ValueError(f"{value[:80]!r} should be {wanted}")
        return value

    return AfterValidator(check)


def as_json(value: Any) -> Any:
    """A record's dumped fields as JSON values. Sets are sorted, so every process gets the same."""
    if isinstance(value, dict):
        return {str(name): as_json(entry) for name, entry in value.items()}
    if isinstance(value, set | frozenset):
        return sorted(map(as_json, value), key=repr)
    return (
        list(map(as_json, value)) if isinstance(value, list | tuple) else to_jsonable_python(value)
    )


def as_list(value: Any) -> Any:
    """Takes `a, b` for `[a, b]`."""
    return value.replace(",", " ").split() if isinstance(value, str) else value


def _as_day(value: Any) -> Any:
    """The year comes first, since 05/06/2027 is two different days. No time of day is dropped."""
    if not isinstance(value, str):
        return value
    found = re.fullmatch(r"(\d{4})[-–/.](\d\d?)[-–/.](\d\d?)(?: \(?AoE\)?)?", value.strip(), re.I)
    if not found:
        raise ValueError(
            f"{value[:80]!r} should be a day as YYYY-MM-DD, such as 2027-05-31, with no time"
        )
    try:
        return date(*map(int, found.groups()))
    except ValueError:
        raise ValueError(f"there is no day {value}. Write it as YYYY-MM-DD") from None


def _as_share(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    with suppress(ValueError):
        number, percent, rest = value.strip().partition("%")
        if 0 <= (share := float(number) / (100 if percent else 1)) <= 1 and not rest:
            return share
    raise ValueError(f"{value[:80]!r} should be a share from 0 to 1, such as 0.5 or 50 %")


def reserved_fault(name: str) -> str | None:
    """Git on Windows cannot check out a repository that has a file or folder of such a name."""
    if _RESERVED.fullmatch(name):
        return f"Windows reserves the name {name!r}, so it cannot clone the board. Rename it."
    return None


Format = Annotated[int, BeforeValidator(_known_format)]
NAME_PATTERN = r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}"
Name = Annotated[str, matching(NAME_PATTERN, "made of letters, digits, '-' and '_'")]
Handle = Annotated[
    str,
    BeforeValidator(lambda value: value.strip().lstrip("@") if isinstance(value, str) else value),
    matching(r"[A-Za-z0-9][A-Za-z0-9_-]{0,38}", "a GitHub handle, such as octocat"),
    AfterValidator(str.lower),
]
WrittenDay = Annotated[date, BeforeValidator(_as_day)]
Share = Annotated[float, Field(ge=0, le=1), BeforeValidator(_as_share)]
Sha256 = Annotated[str, matching(r"[0-9a-fA-F]{64}", "64 hex digits"), AfterValidator(str.lower)]


def read_yaml(path: Path, record: type[R], most_bytes: int = limits.DEFINITION_YML_BYTES) -> R:
    with open_text(path) as file:
        text = file.read(most_bytes + 1)
    return parse_yaml(text, str(path), record, most_bytes)


def parse_yaml(
    text: str, where: str, record: type[R], most_bytes: int = limits.DEFINITION_YML_BYTES
) -> R:
    if len(text.encode()) > most_bytes:
        raise UserError(
            f"{where}: is over the limit of {most_bytes // limits.KIB} KiB. Shorten it."
        )
    try:
        documents = list(_documents(text, most_bytes))
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        line = f", line {mark.line + 1}" if mark else ""
        problem = getattr(error, "problem", None) or getattr(error, "reason", "")
        raise UserError(
            f"{where}{line}: is not valid YAML ({problem}). Indent with spaces, and put text "
            "that holds ':' or '#', or starts with '@' or '*', in quotes."
        ) from None
    except ValueError as error:
        raise UserError(f"{where}{error}") from None
    if len(documents) != 1 or not isinstance(documents[0], dict):
        raise UserError(f"{where}: should be one list of `field: value` lines.")
    return validate(documents[0], where, record)


def validate(data: object, where: str, record: type[R], *within: str) -> R:
    """`within` names the fields that lead to the data, if it is part of a larger file."""
    try:
        return record.model_validate(data)
    except ValidationError as error:
        raise explain(error, where, record, *within) from None


def explain(error: ValidationError, where: str, record: type[BaseModel], *within: str) -> UserError:
    """Pydantic's findings as messages. They never quote a value that a validator did not."""
    findings = error.errors(include_input=False)
    # Under an unknown format, complaints about other fields would mislead.
    findings = [found for found in findings if found["loc"] == ("format",)] or findings
    problems = []
    for found in findings:
        field = ".".join(str(part) for part in (*within, *found["loc"]) if part != "[key]")
        if found["type"] == "extra_forbidden":
            hint = suggestion(str(found["loc"][-1]), _fields_at(record, found["loc"][:-1]))
            problems.append(f"{where}: unknown field {field!r}. {hint}")
        elif found["type"] == "missing":
            problems.append(f"{where}: the field {field!r} is missing. Add it.")
        else:
            message = found["msg"].removeprefix("Value error, ").removeprefix("Input ")
            problems.append(f"{where}: {field + ': ' if field else ''}{message}.")
    return UserError(*problems)


def _fields_at(record: type[BaseModel], location: tuple[int | str, ...]) -> list[str]:
    for part in location:
        if field := record.model_fields.get(str(part)):
            inner = (field.annotation, *getattr(field.annotation, "__args__", ()))
            records = (t for t in inner if isinstance(t, type) and issubclass(t, BaseModel))
            record = next(records, record)
    return list(record.model_fields)


def _documents(text: str, most_letters: int) -> Iterator[Any]:
    """Builds YAML's values from its events. The limits hold for what aliases would expand to."""
    events = yaml.parse(text, _LOADER)
    # Each anchor's value, and its own nodes, letters and levels.
    anchors: dict[str, tuple[Any, int, int, int]] = {}
    nodes = letters = deepest = 0

    def until_end() -> Iterator[Any]:
        while not isinstance(event := next(events), yaml.CollectionEndEvent):
            yield event

    def build(event: Any, depth: int) -> Any:
        nonlocal nodes, letters, deepest
        line, before = f", line {event.start_mark.line + 1}: ", (nodes, letters, deepest)
        alias = isinstance(event, yaml.AliasEvent)
        if alias and event.anchor not in anchors:
            raise ValueError(f"{line}*{event.anchor} names no anchor. Put the text in quotes.")
        own = anchors[event.anchor][1:] if alias else (1, len(getattr(event, "value", "")), 0)
        nodes, letters, deepest = nodes + own[0], letters + own[1], depth + own[2]
        if nodes > MOST_NODES or letters > most_letters or deepest > DEEPEST:
            raise ValueError(f"{line}nests or repeats (by aliases) too much. Write it out plainly.")
        value: Any
        if alias:
            value = anchors[event.anchor][0]
        elif isinstance(event, yaml.ScalarEvent):
            value = None if not event.style and event.value in ("", "~", "null") else event.value
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [build(entry, depth + 1) for entry in until_end()]
        else:
            value = {}
            for entry in until_end():
                key = str(build(entry, depth + 1))
                if key in value:
                    at = entry.start_mark.line + 1
                    raise ValueError(f", line {at}: {key!r} is given twice. Keep one.")
                value[key] = build(next(events), depth + 1)
        if event.anchor and not alias:
            anchors[event.anchor] = (value, nodes - before[0], letters - before[1], deepest - depth)
        deepest = max(deepest, before[2])
        return value

    for event in events:
        if isinstance(event, yaml.NodeEvent) and (document := build(event, 0)) is not None:
            yield document
