"""Reads a folder of crops on a Ray cluster, or on this machine if there is none.

pip install "ray[data]"
python examples/ray_data.py crops readings
"""

import os
import sys

from nrtr_cli import Reading, Recognizer

SUFFIXES = "png jpg jpeg webp avif heic tif tiff bmp gif pnm pbm pgm ppm"


class ReadCrops:
    def __init__(self) -> None:
        # Ray gives each actor one core.
        self.recognizer = Recognizer(workers=1)

    def __call__(self, batch: dict) -> dict:
        results = list(self.recognizer.read_many(batch["bytes"]))
        return {
            "file": batch["path"],
            "text": [one.text if isinstance(one, Reading) else "" for one in results],
            "confidence": [one.confidence if isinstance(one, Reading) else 0.0 for one in results],
            "error": ["" if isinstance(one, Reading) else str(one) for one in results],
        }


def located(path: str) -> str:
    """Workers have working directories of their own; s3:// and the like stay as they are."""
    return path if "://" in path else os.path.abspath(path)


def main(crops: str, readings: str) -> None:
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    import ray

    ray.init(include_dashboard=False)
    # One core stays free for reading and writing files.
    actors = ray.data.ActorPoolStrategy(size=max(1, int(ray.cluster_resources()["CPU"]) - 1))
    files = ray.data.read_binary_files(crops, include_paths=True, file_extensions=SUFFIXES.split())
    files.map_batches(ReadCrops, batch_size=256, compute=actors, num_cpus=1).write_json(readings)


if __name__ == "__main__":
    main(*map(located, sys.argv[1:]))
