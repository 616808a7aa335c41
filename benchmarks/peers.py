"""RapidOCR and Tesseract, set up to read crops. As a script: RapidOCR on one file."""

import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# Both runtimes would otherwise report usage; OpenVINO falls back to a stub.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
sys.modules["openvino_telemetry"] = None


class Rapid:
    """Its recognizer alone, without the detector and the angle classifier."""

    def __init__(self, fastest: bool) -> None:
        import rapidocr

        settings = {"Global.log_level": "error", "Global.use_det": False, "Global.use_cls": False}
        if fastest:
            settings |= {
                "Rec.engine_type": rapidocr.EngineType.OPENVINO,
                "Rec.rec_img_shape": [3, 48, 48],
                "Rec.rec_batch_num": 16,
                # The same weights as the default engine's, which it would download again.
                "Rec.model_path": str(next(Path(rapidocr.__file__).parent.glob("models/*_rec_*"))),
            }
        self.ocr = rapidocr.RapidOCR(params=settings)

    def read_file(self, path: str) -> str:
        return "".join(self.ocr(path).txts or ())

    def read_decoded(self, images: list) -> list[str]:
        """Needs one call of read_file before it, which loads the model."""
        from rapidocr.ch_ppocr_rec import TextRecInput

        return list(self.ocr.text_rec(TextRecInput(img=images)).txts)


class RapidPages:
    """As installed: detector, angle classifier and recognizer."""

    def __init__(self) -> None:
        import numpy as np
        import rapidocr

        self.ocr = rapidocr.RapidOCR(params={"Global.log_level": "error"})
        self.ocr(np.zeros((64, 64, 3), np.uint8))

    def read(self, paths: list[str]) -> list[list]:
        """Each page's lines, as text and corners."""
        results = map(self.ocr, paths)
        return [
            list(zip(one.txts, one.boxes.tolist(), strict=True)) if one.txts else []
            for one in results
        ]


def tesseract(paths: list[str], cores: int) -> list[str]:
    """One single-threaded process for each core, each reading its files as single lines."""

    def read(part: list[str]) -> list[str]:
        with tempfile.NamedTemporaryFile("w") as listed:
            print(*part, sep="\n", file=listed, flush=True)
            command = ["tesseract", listed.name, "-", "--psm", "7"]
            environment = os.environ | {"OMP_THREAD_LIMIT": "1"}
            done = subprocess.run(command, capture_output=True, check=True, env=environment)
        return [page.strip() for page in done.stdout.decode().split("\f")][: len(part)]

    size = -(-len(paths) // cores)
    parts = [paths[start : start + size] for start in range(0, len(paths), size)]
    with ThreadPoolExecutor(cores) as pool:
        return [text for part in pool.map(read, parts) for text in part]


if __name__ == "__main__":
    print(Rapid(fastest=False).read_file(sys.argv[1]))
