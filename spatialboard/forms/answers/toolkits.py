"""What known toolkits write, as read from their source code. One reader serves them all."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Toolkit:
    name: str
    # As the researcher sees them.
    files: str
    # A table is the toolkit's if it has all these columns, and one of `replies`.
    marks: tuple[str, ...]
    # Dotted paths. Of each, the first that a row has is taken, so the raw reply comes first.
    ids: tuple[str, ...]
    replies: tuple[str, ...]
    # Whether its names are so common that they prove nothing beside another column of replies.
    common_names: bool = False
    # What stands between the parts of one reply. `cells.joined` drops the thoughts among them.
    between_parts: str = ""
    # A failed request has no reply, or fills this column, or has this text as its reply.
    error_column: str | None = None
    error_text: str | None = None
    # What an id's further rows are: more samples, in the order of `epoch`, or copies of the first.
    repeats: Literal["mistakes", "epochs", "copies"] = "mistakes"
    # The column that counts rows from 0, for a log that has no ids.
    row_number: str | None = None


REPLY_FILE = "_gpt.json"

# The first that fits is taken.
TOOLKITS = (
    Toolkit(
        "lmms-eval",
        "*_samples_*.jsonl, from --log_samples",
        marks=("doc_id",),
        ids=("doc.id",),
        # It leaves `resps` out where no filter has changed them, and writes a row per filter.
        replies=("resps", "filtered_resps"),
        repeats="copies",
        row_number="doc_id",
    ),
    Toolkit(
        "OpenAI batch",
        "the output's JSONL, and that of the errors",
        marks=("custom_id",),
        ids=("custom_id",),
        replies=("response.body.choices.message.content", "response.body.output"),
    ),
    Toolkit(
        "Anthropic batch",
        "the results' JSONL",
        marks=("custom_id",),
        ids=("custom_id",),
        replies=("result.message.content",),
    ),
    Toolkit(
        "Gemini batch",
        "the results' JSONL",
        marks=("key",),
        ids=("key",),
        replies=("response.candidates.content.parts",),
    ),
    Toolkit(
        "inspect_ai",
        "a log, as .eval or .json",
        marks=("id", "epoch"),
        ids=("id",),
        replies=("output.completion", "output.choices.0.message.content"),
        between_parts="\n",
        error_column="error",
        repeats="epochs",
    ),
    Toolkit(
        "BLINK",
        "<task>.json, a list per split",
        marks=("idx",),
        ids=("idx",),
        replies=("full_prediction",),
    ),
    Toolkit(
        "MathVista",
        "output_<model>.json",
        marks=("pid",),
        ids=("pid",),
        replies=("response",),
    ),
    Toolkit(
        "spatial-incon",
        "results.json or results.jsonl",
        marks=("pair_id",),
        ids=("pair_id",),
        # With --k-times, `raw_text` may be the first attempt alone.
        replies=("attempts.raw_text", "raw_text"),
    ),
    Toolkit(
        "UniQA-3D",
        f"a folder of <id>{REPLY_FILE}",
        marks=("id",),
        ids=("id",),
        replies=("full_answer", "gpt_answer"),
    ),
    Toolkit(
        "VLMEvalKit",
        "<model>_<dataset>.xlsx, .tsv or .json",
        marks=("index",),
        # It keeps the dataset's own columns, and `index` is then often a mere count.
        ids=("id", "item_id", "question_id", "index"),
        replies=("prediction",),
        common_names=True,
        error_text="Failed to obtain answer",
    ),
    Toolkit(
        "LLaVA",
        "the answers' JSONL",
        marks=("question_id",),
        ids=("question_id",),
        replies=("text",),
        common_names=True,
    ),
)
