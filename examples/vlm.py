"""Enters a vision-language model behind an OpenAI-compatible server, such as vLLM's or Ollama's.

    python examples/vlm.py inconsistency/moved-object --method my-vlm --owner HANDLE \\
        --url http://127.0.0.1:8000/v1 --model NAME

Replies are sent as they came, since the board parses them. If a request fails, run it again: with
the same model it goes on where it stopped, and --no-resume starts again. A key is taken from
$OPENAI_API_KEY.
"""

import argparse
import base64
import json
import mimetypes
import os
import urllib.request

import spatialboard

parser = argparse.ArgumentParser(description="Ask a model a task's questions, and pack them.")
parser.add_argument("task")
parser.add_argument("track", nargs="?")
parser.add_argument("--method", required=True)
parser.add_argument("--owner", required=True)
parser.add_argument("--board", default=".")
parser.add_argument("--inputs", help="where you downloaded the images")
parser.add_argument("--url", required=True)
parser.add_argument("--model", required=True)
parser.add_argument("--samples", type=int, default=1, help="replies an item, which then vote")
parser.add_argument("--no-resume", dest="resume", action="store_false", default=None)
options = vars(parser.parse_args())
url, model, samples = (options.pop(name) for name in ("url", "model", "samples"))


def ask(item: spatialboard.Input) -> list[str]:
    choices = (f"{label}: {text}" if text else label for label, text in item.options.items())
    question = f"{item.prompt}\nOptions:\n" + "\n".join(choices)
    content = [{"type": "text", "text": f"{question}\nEnd with 'Final answer:' and one option."}]
    for path in item.images:
        encoded = base64.b64encode(path.read_bytes()).decode()
        address = f"data:{mimetypes.guess_type(path)[0]};base64,{encoded}"
        content.append({"type": "image_url", "image_url": {"url": address}})
    body = {"model": model, "n": samples, "messages": [{"role": "user", "content": content}]}
    headers = {"Content-Type": "application/json"}
    if key := os.environ.get("OPENAI_API_KEY"):
        headers["Authorization"] = f"Bearer {key}"
    request = urllib.request.Request(f"{url}/chat/completions", json.dumps(body).encode(), headers)
    with urllib.request.urlopen(request, timeout=600) as response:
        return [choice["message"]["content"] for choice in json.load(response)["choices"]]


with spatialboard.submit(**options, checkpoint=f"{model} at {url}, {samples} samples") as run:
    for item in run.items():
        run.add(item, ask(item))
