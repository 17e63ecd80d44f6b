"""Options that are not choices at all, but a sheet's notes on which choice is right."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

Options = Mapping[str, str]
_SHORT = re.compile(r"[A-Z]|\d+|[IVX]+")


def is_short_label(label: str, labels: Collection[str]) -> bool:
    """A letter or a number, Roman too, or two letters where the alphabet has run out."""
    return bool(_SHORT.fullmatch(label) or ("Z" in labels and re.fullmatch("[A-Z]{2}", label)))


def telling_options(items: Iterable[Options]) -> list[str]:
    """From each item's options, the labels that give answers away. It needs no truth."""
    having: dict[str, list[Options]] = defaultdict(list)
    for options in items:
        for label, text in options.items():
            if text:
                having[label].append(options)
    return sorted(label for label in having if _tells(label, having[label]))


def _tells(label: str, items: list[Options]) -> bool:
    # A filler such as "n/a" repeats another filler, but its own text never varies.
    varies = any(options[label].upper() != items[0][label].upper() for options in items)
    repeats = all(_repeated(label, options) for options in items)
    if label.isupper() and not _SHORT.fullmatch(label):
        # A word among letters, as CORRECT or A_OK is beside A and B.
        for options in items:
            short = {name for name in options if options[name] and is_short_label(name, options)}
            if len(short) > 1 and label not in short:
                return varies or repeats or bool(short & set(label.split("_")))
    return varies and repeats and len({_repeated(label, options) for options in items}) > 1


def _repeated(label: str, options: Options) -> str | None:
    """The other option whose text or label is this one's text."""
    texts = {name: text.upper() for name, text in options.items() if text}
    own = texts.pop(label)
    # Where the choices themselves are letters or numbers, one may equal a label by chance.
    lettered = sum(is_short_label(text, ()) for text in (own, *texts.values())) > 1
    return next((o for o in texts if own == texts[o] or (own == o and not lettered)), None)
