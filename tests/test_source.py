import ast
from collections import Counter

from spatialboard import shipped


def test_one_class_name_means_one_thing():
    files = (
        f
        for top in ("spatialboard", "evaluator", "generator")
        for f in (shipped.ROOT / top).rglob("*.py")
    )
    nodes = (node for file in files for node in ast.parse(file.read_bytes()).body)
    names = Counter(node.name for node in nodes if isinstance(node, ast.ClassDef))
    assert names["Kind"] and [name for name, count in names.items() if count > 1] == []
