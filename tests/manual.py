"""The titled code blocks of the docs, so that tests follow what readers are told."""

import re
from textwrap import dedent

from spatialboard import shipped


def blocks(page):
    text = (shipped.ROOT / "docs" / page).read_text()
    found = re.findall(r'^( *)```\w+ title="([^"]+)"\n(.*?)^\1```', text, re.MULTILINE | re.DOTALL)
    return {title: dedent(block) if indent else block for indent, title, block in found}
