"""board.yml: who runs the board, and the rules that submissions are held to."""

from datetime import date
from typing import Any

from pydantic import NonNegativeInt, PositiveInt, field_validator

from spatialboard.board.records import Format, Handle, Record


class Grant(Record):
    """Tries that a maintainer gives an owner beyond the quota, on one task or on all."""

    owner: Handle
    tries: PositiveInt
    task: str | None = None
    until: date | None = None


class Quota(Record):
    """How many bundles an owner may have scored on a task and track, in so many days."""

    tries: NonNegativeInt = 3
    days: PositiveInt = 30
    grants: tuple[Grant, ...] = ()


class Config(Record):
    format: Format
    title: str = "spatialboard"
    description: str = ""
    url: str | None = None
    repository: str | None = None
    maintainers: tuple[Handle, ...] = ()
    quota: Quota = Quota()
    hosts: tuple[str, ...] = ()

    @field_validator("quota", mode="before")
    @classmethod
    def _bare_count(cls, value: Any) -> Any:
        return {"tries": value} if isinstance(value, str | int) else value
