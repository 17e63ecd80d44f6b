"""Options that are not choices at all, but a sheet's notes on which choice is right."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping


def is_short_label(label: str, labels: Collection[str]) -> bool:
    """A letter or a number, or two letters where the alphabet has run out."""
    return bool(re.fullmatch(r"[A-Z]{1,2}|\d+" if "Z" in labels else r"[A-Z]|\d+", label))


def telling_options(items: Iterable[Mapping[str, str]]) -> list[str]:
    """From each item's options, the labels that give answers away. It needs no truth."""
    # By label: the other option that its text repeats in each item, or None.
    repeats: dict[str, set[str | None]] = defaultdict(set)
    # By label: its texts, where it is a word among letters, as CORRECT is beside A and B.
    odd: dict[str, set[str]] = defaultdict(set)
    telling = set()
    for pairs in {tuple(options.items()) for options in items}:
        texts = {label: text.upper() for label, text in pairs if text}
        short = {label for label in texts if is_short_label(label, texts)}
        # Where the choices themselves are letters or numbers, one may equal a label by chance.
        lettered = sum(is_short_label(text, ()) for text in texts.values()) > 1
        for label, text in texts.items():
            same = (o for o in texts if text == texts[o] or (text == o and not lettered))
            repeats[label].add(next((other for other in same if other != label), None))
            if len(short) > 1 and label not in short and label.isupper():
                odd[label].add(text)
                if short & set(label.split("_")):
                    telling.add(label)
    for label, others in repeats.items():
        always = None not in others and (len(others) > 1 or label in odd)
        if always or len(odd.get(label, ())) > 1:
            telling.add(label)
    return sorted(telling)
