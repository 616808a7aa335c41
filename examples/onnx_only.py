"""Reads upright crops with onnxruntime, numpy and Pillow alone.

nrtr export --out onnx
python examples/onnx_only.py onnx examples/*.png
"""

import json
import os
import sys
from pathlib import Path

import numpy as np
from PIL import Image

END = 0


def prepare(path: str, settings: dict) -> np.ndarray:
    image, height = Image.open(path).convert("L"), settings["height"]
    ideal = height * (settings["stretch"] * image.width / image.height + settings["slack"])
    width = min(settings["widths"], key=lambda candidate: abs(np.log(candidate / ideal)))
    grey = np.asarray(image.resize((width, height), Image.Resampling.BILINEAR), np.float32)
    return ((grey - grey.mean()) / (grey.std() + 2))[None]


def main(folder: Path, paths: list[str]) -> None:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    from onnxruntime import InferenceSession

    config = json.loads((folder / "config.json").read_bytes())
    encoder, decoder = (
        InferenceSession(folder / f"{name}.onnx") for name in ("encoder", "decoder")
    )
    for path in paths:
        (memory,) = encoder.run(["memory"], {"crops": prepare(path, config["preprocessing"])})
        tokens: list[int] = []
        while len(tokens) < config["max_length"]:
            # Position i is predicted from the tokens before it, so the last is a placeholder.
            (scores,) = decoder.run(None, {"memory": memory, "tokens": np.array([[*tokens, END]])})
            if (following := int(scores[0, -1].argmax())) == END:
                break
            tokens.append(following)
        print(path, "".join(config["alphabet"][token - 1] for token in tokens), sep="\t")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
