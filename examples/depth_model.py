"""Enters a metric depth model from Hugging Face on a board, without writing a single map.

    pip install transformers torchvision
    python examples/depth_model.py pumpire/image completion --method dav2-small --owner HANDLE

Depth Anything V2 predicts no camera, so it needs a track that gives one. If
another `--model` predicts a focal length, as Depth Pro does, that is sent too.
After a crash, run it again: with the same model it goes on, and --no-resume starts again.
"""

import argparse

import torch
from PIL import Image
from transformers import AutoImageProcessor, AutoModelForDepthEstimation

import spatialboard

parser = argparse.ArgumentParser(description="Run a metric depth model on a task, and pack it.")
parser.add_argument("task")
parser.add_argument("track", nargs="?")
parser.add_argument("--method", required=True)
parser.add_argument("--owner", required=True)
parser.add_argument("--board", default=".")
parser.add_argument("--inputs", help="where you downloaded the images")
parser.add_argument("--model", default="depth-anything/Depth-Anything-V2-Metric-Indoor-Small-hf")
parser.add_argument("--no-resume", dest="resume", action="store_false", default=None)
options = vars(parser.parse_args())

checkpoint, device = options.pop("model"), "cuda" if torch.cuda.is_available() else "cpu"
processor = AutoImageProcessor.from_pretrained(checkpoint)
model = AutoModelForDepthEstimation.from_pretrained(checkpoint).to(device).eval()

run = spatialboard.submit(**options, checkpoint=checkpoint, quantity="depth")
with run, torch.inference_mode():
    for item in run.items():
        image = Image.open(item.image).convert("RGB")
        raw = model(**processor(images=image, return_tensors="pt").to(device))
        (output,) = processor.post_process_depth_estimation(raw, [(image.height, image.width)])
        run.add(item, output["predicted_depth"], focal=output.get("focal_length"))
