import json
from pathlib import Path

import pytest

from spatialboard.board.benchmarks import BenchmarkSpec, TaskSpec
from spatialboard.board.items import Item, items_fingerprint, read_items
from spatialboard.board.records import parse_yaml
from spatialboard.board.tasks import Benchmark
from spatialboard.errors import UserError
from spatialboard.kinds.registry import find_kind

DEFINITION = """\
format: 1
title: Tabletop distances
truth: hidden
tasks:
  image:
    kind: distance
    splits: [normal, challenge]
    tracks:
      estimation: {intrinsics: predicted}
      completion: {intrinsics: given}
    slices: [surface]
"""


def definition(old="", new=""):
    spec = parse_yaml(DEFINITION.replace(old, new), "benchmark.yml", BenchmarkSpec)
    return spec.title, Benchmark(Path(), spec, find_kind).tasks["image"].spec


def test_text_that_yaml_would_convert_stays_text():
    assert definition("[normal, challenge]", "[no, 007]")[1].splits == ("no", "007")
    assert definition("Tabletop distances", "1.10")[0] == "1.10"


def test_letter_case_of_fields_and_keywords_does_not_matter():
    assert definition("kind: distance", "Kind: Distance") == definition()


def test_format_1_ignores_a_setting_of_another_kind():
    assert definition("    slices", "    Depth range: [1, 2]\n    slices") == definition()


def test_a_blank_track_has_the_defaults():
    assert definition(" {intrinsics: predicted}", "") == definition()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("format: 1", "format: 2\nnovel: x", "format 2 is unknown"),
        ("format: 1\n", "", "'format' is missing"),
        ("    slices", "    slises", "unknown field 'tasks.image.slises'. Did you mean 'slices'"),
        ("intrinsics: given", "intrinsic: given", "Did you mean 'intrinsics'"),
        ("kind: distance", "kind: length", "tasks.image.kind: the kind 'length' is not installed"),
        ("    kind: distance\n", "", "tasks.image.kind: is missing. Choose from: choice"),
        ("    slices", "    samplng: median\n    slices", "Did you mean 'sampling'"),
        ("    slices", "    metrics: [re, RE]\n    slices", "a metric is listed twice"),
        ("truth: hidden", "truth: hidden\ntruth: open", "line 4: 'truth' is given twice"),
        ("[normal, challenge]", "[normal", "is not valid YAML"),
        ("  image:", "  ../image:", "letters, digits"),
        ("[surface]", "[{surface: {bins: [2, 1]}}]", "rising edges"),
        ("{intrinsics: given}", "{alignment: scale}", "a distance task have no alignment"),
        ("title: Tabletop distances", "title: " + "[" * 100, "nests or repeats"),
    ],
)
def test_a_faulty_definition_is_named(old, new, message):
    with pytest.raises(UserError) as raised:
        definition(old, new)
    assert len(raised.value.problems) == 1 and message in str(raised.value)


def test_all_faulty_items_are_reported_and_twenty_in_full(tmp_path):
    path = tmp_path / "items.jsonl"
    lines = [json.dumps({"id": i, "split": "s"}) for i in range(24)]
    path.write_text("\n".join(["{cut", *lines]))
    with pytest.raises(UserError) as raised:
        read_items(path, find_kind("choice").item, TaskSpec(kind="choice", splits=("s",)))
    message = str(raised.value).splitlines()
    assert "line 1: Invalid JSON" in message[0] and "item '0' lacks options" in message[1]
    assert message[20:] == ["... and 5 more."]


def test_the_fingerprint_covers_only_what_predictions_depend_on():
    first = {"id": "a", "split": "s", "width": 9, "height": 5, "points": [[1, 2], [3, 4]]}
    second = {"id": "b", "split": "s", "options": {"A": "lfet", "B": "right"}}

    def fingerprint(*lines):
        return items_fingerprint([Item.model_validate(line) for line in lines])

    retouched = first | {"split": "t", "scene": "x", "points": [[1.0, 2.0], [3.0, 4.0]]}
    corrected = second | {"options": {"A": "left", "B": "right"}, "question": "Which?"}
    assert fingerprint(corrected, retouched) == fingerprint(first, second)
    assert fingerprint(second | {"options": {"A": "right", "B": "left"}}) != fingerprint(second)
    changes = [{"id": "c"}, {"width": 10}, {"points": [[3, 4], [1, 2]]}, {"options": ["A", "C"]}]
    assert len({fingerprint(first | change) for change in [{}, *changes]}) == 5
