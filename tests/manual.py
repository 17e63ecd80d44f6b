"""The titled code blocks of the docs, so that tests follow what readers are told."""

import re

from spatialboard import shipped


def blocks(page):
    text = (shipped.ROOT / "docs" / page).read_text()
    return dict(re.findall(r'^```\w+ title="([^"]+)"\n(.*?)^```', text, re.MULTILINE | re.DOTALL))
