"""The part of a reply that the rules read: no reasoning, and only the two ends of a long one."""

import re
from itertools import islice

from spatialboard import limits

# Only a model that is caught in a loop comes near these, and they keep its reply cheap.
_MOST_TAGS, _LONGEST_MIDDLE = 100, 30_000
_TAG = r"(?:seed:|inner_)?(?:think|thought|reason|analysis|scratch|reflect|monologue)\w{0,8}+"
# An empty group is matched by each tag that closes a thought. "[Analysis]" is only a heading.
_THOUGHT = re.compile(
    rf"[<\[◁](?i:\|?(?:(?:/|end_(?:of_)?){_TAG}()|(?<!\[)(?:begin_of_|start_)?{_TAG}"
    r"(?: \w{1,20}=[^<>]{1,40})?|think|unused94|unused95()|(?<=<)channel\|())\|?[>\]▷]"
    r"|\|channel\|?>(?:analysis|thought|final<\|message\|>()))"
)
_JSON_ANSWER = re.compile(r"""nswer["'] ?: {0,3}(["'][^"']{0,200}|[^\]}\n:]{1,200})""")
_DECIDES = re.compile(r"answer(?: is|\W{,3}[:\n>])|boxed|wait|actually|correction|wrong|mistake")
_BREAK = re.compile(r"\n|\. ")


def without_thoughts(reply: str) -> str:
    """Empty if a thought is left open. A chat template may have opened the first one."""
    # A server that strips special tokens leaves "analysis" and "assistantfinal" of the channels.
    reply = reply.partition("assistantfinal")[2] if re.match("analysis[A-Z]", reply) else reply
    # So many brackets are noise, and searching them all for tags is slow.
    if len(reply) > _LONGEST_MIDDLE and sum(map(reply.count, "<[◁")) > len(reply) / 30:
        return ""
    tags = list(islice(_THOUGHT.finditer(reply), _MOST_TAGS))
    kept: list[str] = []
    start, is_open = 0, False
    for tag in tags:
        if not is_open:
            kept = [] if tag.lastindex else [*kept, reply[start : tag.start()]]
        start, is_open = tag.end(), not tag.lastindex
    shown = "" if is_open or len(tags) == _MOST_TAGS else "\n".join([*kept, reply[start:]]).strip()
    # The prose in a JSON object's other fields is no statement.
    if shown.startswith(("{", "```json")) and shown[-1] in "}`" and "\\boxed" not in shown:
        field = _JSON_ANSWER.match(shown, max(shown.rfind('nswer"'), shown.rfind("nswer'")))
        return f"Final answer: {field[1]}" if field else shown
    return shown


def two_ends(text: str) -> tuple[str, str]:
    """The whole sentences at the start and at the end of a long text.

    The start is empty if what lies between them may state an answer or take one back.
    """
    room = limits.READ_CHARACTERS // 10
    start = max((found.end() for found in _BREAK.finditer(text, 0, room)), default=0)
    end = next((found.end() for found in _BREAK.finditer(text, len(text) - 9 * room)), len(text))
    is_quiet = end - start < _LONGEST_MIDDLE and not _DECIDES.search(text[start:end].lower())
    return text[:start] if is_quiet else "", text[end:]
