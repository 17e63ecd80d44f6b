"""board.yml: who runs the board, and the rules that submissions are held to."""

import re
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BeforeValidator,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationInfo,
    field_validator,
)

from spatialboard.board.benchmarks import ANY_CASE
from spatialboard.board.records import Format, Handle, Record, WrittenDay, as_list, matching
from spatialboard.text import one_line

CONFIG_FILE = "board.yml"

# Stricter than any URL parser, so that none of them can read another host out of it.
_HTTPS = re.compile(r"https://([a-z0-9.-]+)(:\d{1,5})?(?:[/?#][!-~]*)?", re.IGNORECASE | re.ASCII)


def _bare_host(value: Any) -> Any:
    return value.lower().removeprefix("https://").rstrip("/") if isinstance(value, str) else value


def _repository_url(value: Any) -> Any:
    """Takes OWNER/NAME, and the addresses that git clones from."""
    if not isinstance(value, str):
        return value
    on_github = r"(?:(?:https://|ssh://)?(?:[^@/]+@)?github\.com[:/])?([\w-]+/[\w.-]+)"
    value = value.rstrip("/").removesuffix(".git")
    return f"https://github.com/{found[1]}" if (found := re.fullmatch(on_github, value)) else value


Host = Annotated[
    str,
    BeforeValidator(_bare_host),
    matching(r"(\*\.)?[a-z0-9.-]+(:\d{1,5})?", "a host name, such as zenodo.org or *.hf.co"),
]
Address = Annotated[str, matching(r"https?://[^\s<>\"]+", "an address that starts with https://")]


class Grant(Record):
    """Tries that a maintainer gives an owner beyond the quota, on one task or on all."""

    owner: Handle
    tries: PositiveInt
    task: str | None = None
    until: WrittenDay | None = None


class Quota(Record):
    """How many bundles an owner may have scored on a task and track, in so many days."""

    tries: NonNegativeInt = 3
    days: PositiveInt = 30
    grants: tuple[Grant, ...] = ()


class Downloads(Record):
    """The most that one bundle named by URL may take. 2 GiB is GitHub's limit for an asset."""

    mib: PositiveFloat = 2048
    seconds: PositiveFloat = 1800


class Exclusion(Record):
    """A maintainer's ruling, with its public reason. It holds on one benchmark, or on all."""

    reason: Annotated[
        str, AfterValidator(one_line), matching(".{1,1000}", "a reason of 1 to 1,000 characters")
    ]
    benchmark: str | None = None


class Disqualification(Exclusion):
    method: str


class Bar(Exclusion):
    owner: Handle


class Config(Record):
    format: Format
    title: str = "spatialboard"
    description: str = ""
    url: Address | None = None
    repository: Annotated[Address, BeforeValidator(_repository_url)] | None = None
    maintainers: Annotated[tuple[Handle, ...], BeforeValidator(as_list)] = ()
    # Which valid pull requests `score --push` merges, on a board that is on GitHub.
    admission: Annotated[Literal["approved", "all", "manual"], ANY_CASE] = "approved"
    quota: Quota = Quota()
    hosts: Annotated[tuple[Host, ...], BeforeValidator(as_list)] = ()
    downloads: Downloads = Downloads()
    disqualified: tuple[Disqualification, ...] = ()
    barred: tuple[Bar, ...] = ()

    @field_validator("quota", mode="before")
    @classmethod
    def _bare_count(cls, value: Any) -> Any:
        return {"tries": value} if isinstance(value, str | int) else value

    @field_validator("disqualified", "barred", mode="before")
    @classmethod
    def _listed_rulings(cls, value: Any, info: ValidationInfo) -> Any:
        if isinstance(value, list | tuple) and not any(isinstance(each, str) for each in value):
            return value
        who = "owner" if info.field_name == "barred" else "method"
        raise ValueError(f"each ruling should be a line like `- {{{who}: NAME, reason: TEXT}}`")

    def excludes(
        self, benchmark: str, method: str, owner: str | None
    ) -> tuple[Literal["disqualified", "barred"], str] | None:
        """How and why a method is kept off a benchmark, if it is."""
        for ruling in self.disqualified:
            if ruling.method.lower() == method.lower() and ruling.benchmark in (None, benchmark):
                return "disqualified", ruling.reason
        for bar in self.barred:
            if bar.owner == owner and bar.benchmark in (None, benchmark):
                return "barred", bar.reason
        return None

    def may_download(self, url: str) -> bool:
        """Whether the URL is https on one of `hosts`. An entry with a port allows only that one."""
        if not (found := _HTTPS.fullmatch(url)):
            return False
        names = (found[1].lower(), found[1].lower() + (found[2] or ":443"))
        return any(
            name.endswith(host[1:]) if host.startswith("*.") else name == host
            for host in self.hosts
            for name in names
        )
