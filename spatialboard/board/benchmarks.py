"""benchmark.yml: a benchmark's tasks, with their splits, tracks, slices and settings."""

from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PositiveFloat, field_validator, model_validator

from spatialboard.board.records import Format, Name, Record, Sha256

KindName = Literal["choice", "depth-order", "distance", "dense", "matching"]
Sampling = Literal["nearest", "bilinear", "median"]
Alignment = Literal["none", "scale", "affine", "inverse-affine"]

DEFAULT_TRACK = "default"
_ANY_CASE = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)


class Track(Record):
    title: str | None = None
    description: str = ""
    intrinsics: Annotated[Literal["predicted", "given"], _ANY_CASE] = "predicted"
    prior: bool | None = None
    alignment: Annotated[Alignment, _ANY_CASE] = "none"

    @property
    def gives_prior(self) -> bool:
        """Unless `prior` says otherwise, a track that gives intrinsics gives the prior too."""
        return self.intrinsics == "given" if self.prior is None else self.prior


class Slice(Record):
    """Groups items by a field of the items or of the truth (by default, the slice's own name).

    `bins` are edges; a value past either end falls into the end bin. `labels` names the bins in
    order, or maps values to names; values that share a name merge, and the rest go to `other`.
    """

    title: str | None = None
    field: str | None = None
    bins: tuple[float, ...] = ()
    labels: dict[str, str] = Field(default_factory=dict)
    other: str | None = None
    order: tuple[str, ...] = ()

    @field_validator("labels", mode="before")
    @classmethod
    def _by_position(cls, value: Any) -> Any:
        return {str(i): name for i, name in enumerate(value)} if isinstance(value, list) else value

    @model_validator(mode="after")
    def _bins_rise(self) -> Self:
        if len(self.bins) == 1 or any(low >= high for low, high in pairwise(self.bins)):
            raise ValueError("bins should be two or more rising edges")
        if self.bins and self.labels and len(self.labels) != len(self.bins) - 1:
            raise ValueError(f"{len(self.bins)} edges need {len(self.bins) - 1} labels")
        return self

    @property
    def bin_names(self) -> list[str]:
        return list(self.labels.values()) or [f"{a:.3g}–{b:.3g}" for a, b in pairwise(self.bins)]


class TaskSpec(Record):
    kind: Annotated[KindName, _ANY_CASE]
    title: str | None = None
    description: str = ""
    splits: Annotated[tuple[Name, ...], Field(min_length=1)]
    tracks: Annotated[dict[Name, Track], Field(min_length=1)] = Field(
        default_factory=lambda: {DEFAULT_TRACK: Track()}
    )
    slices: dict[Name, Slice] = Field(default_factory=dict)
    prompt: str = ""
    synonyms: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    sampling: Annotated[Sampling, _ANY_CASE] = "nearest"
    depth_range: tuple[PositiveFloat, PositiveFloat] = (0.001, 1000.0)
    max_invalid: Annotated[float, Field(ge=0, le=100)] = 1.0
    constant_guess: PositiveFloat = 0.5
    challenge_rsd: PositiveFloat = 0.1

    @field_validator("slices", "tracks", mode="before")
    @classmethod
    def _names_or_records(cls, value: Any) -> Any:
        """Takes `[a, {b: {...}}]` and `[{name: b, ...}]` as well as `{a: {}, b: {...}}`."""
        if not isinstance(value, list):
            return value
        named: dict[str, Any] = {}
        for entry in value:
            if not isinstance(entry, dict):
                named[str(entry)] = {}
            elif "name" in entry:
                named[str(entry["name"])] = {k: v for k, v in entry.items() if k != "name"}
            else:
                named |= entry
        return named

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if len(set(self.splits)) != len(self.splits):
            raise ValueError("a split is listed twice")
        if self.depth_range[0] >= self.depth_range[1]:
            raise ValueError("depth_range should be [nearest, farthest], in metres")
        if self.kind != "dense" and any(t.alignment != "none" for t in self.tracks.values()):
            raise ValueError("only a dense task's tracks have an alignment")
        return self


class Download(Record):
    """Where a researcher gets a benchmark's inputs."""

    url: str
    description: str = ""
    licence: str = ""
    sha256: Sha256 | None = None


class BenchmarkSpec(Record):
    format: Format
    title: str
    description: str = ""
    truth: Annotated[Literal["hidden", "open"], _ANY_CASE] = "hidden"
    labels_published: bool = False
    synthetic: bool = False
    paper: str | None = None
    homepage: str | None = None
    citation: str = ""
    inputs: tuple[Download, ...] = ()
    tasks: Annotated[dict[Name, TaskSpec], Field(min_length=1)]
