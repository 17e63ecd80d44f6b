"""GitHub's own description of its REST API, which `make test` installs from @octokit/openapi."""

import json
import re
import sys
from functools import cache
from pathlib import Path

from jsonschema import Draft4Validator

# `make test-lowest` has its environment inside the usual one.
PLACES = [folder / "github-openapi.json" for folder in (Path(sys.prefix), Path(sys.prefix).parent)]
FILE = next(filter(Path.exists, PLACES), None)
_PLAIN = {"integer": 1, "number": 1, "boolean": False, "array": [], "string": "x"}


def _as_json_schema(part):
    """OpenAPI 3.0 says `nullable`, where JSON Schema has a type."""
    if part.get("nullable") is True:
        return {"anyOf": [{"type": "null"}, {k: v for k, v in part.items() if k != "nullable"}]}
    return part


@cache
def document():
    return json.loads(FILE.read_bytes(), object_hook=_as_json_schema)


def resolved(part):
    while "$ref" in part:
        target = document()
        for key in part["$ref"].split("/")[1:]:
            target = target[key]
        part = target
    return part


@cache
def _patterns():
    paths = sorted(document()["paths"], key=lambda path: path.count("{"))
    return [(re.compile(re.sub(r"\{\w[\w-]*\}", "[^/]+", path)), path) for path in paths]


def operation(method, path):
    described = (document()["paths"][p] for pattern, p in _patterns() if pattern.fullmatch(path))
    return next(each[method.lower()] for each in described if method.lower() in each)


def _validate(value, schema):
    Draft4Validator({"allOf": [schema], "components": document()["components"]}).validate(value)


def check_request(described, query, content_type, body):
    parameters = [resolved(each) for each in described.get("parameters", ())]
    known = {each["name"]: each for each in parameters if each["in"] == "query"}
    assert (
        {name for name, each in known.items() if each.get("required")}
        <= query.keys()
        <= known.keys()
    )
    for name, text in query.items():
        _validate(
            int(text) if resolved(known[name]["schema"]).get("type") == "integer" else text,
            known[name]["schema"],
        )
    assert body or not described.get("requestBody", {}).get("required")
    if body:
        schema = described["requestBody"]["content"][content_type.partition(";")[0]]["schema"]
        if "json" in content_type:
            _validate(fields := json.loads(body), schema)
            assert fields.keys() <= resolved(schema).get("anyOf", [schema])[-1]["properties"].keys()


def completed_reply(described, status, given):
    """What the stand-in says, with every other required field filled in, and then validated."""
    content = resolved(described["responses"][str(status)]).get("content")
    if not content:
        return given
    schema = content["application/json"]["schema"]
    _validate(reply := _filled(schema, given), schema)
    return reply


def _filled(schema, given=...):
    schema = resolved(schema)
    if given is None:
        return None
    if options := schema.get("anyOf") or schema.get("oneOf"):
        return (
            None if given is ... and options[0] == {"type": "null"} else _filled(options[-1], given)
        )
    if isinstance(given, list):
        return [_filled(schema["items"], each) for each in given]
    if "properties" in schema:
        given, fields = {} if given is ... else given, schema["properties"]
        assert given.keys() <= fields.keys(), given.keys() - fields.keys()
        names = [*schema.get("required", ()), *given]
        return {name: _filled(fields[name], given.get(name, ...)) for name in names}
    return schema.get("enum", [_PLAIN.get(schema.get("type"), {})])[0] if given is ... else given
