"""RapidOCR and Tesseract, set up for crops and pages. As a script: RapidOCR on one file."""

import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# Both runtimes would otherwise report usage; OpenVINO falls back to a stub.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
sys.modules["openvino_telemetry"] = None


def open_rapid(settings: dict, fastest: bool):
    """Its fastest setting is OpenVINO, with lines that are not padded and no angle classifier."""
    import rapidocr

    if fastest:
        models = Path(rapidocr.__file__).with_name("models")
        settings = settings | {"Rec.rec_img_shape": [3, 48, 48], "Rec.rec_batch_num": 16}
        for stage in ("Det", "Rec"):
            # The same weights as the default engine's, which it would download again.
            settings[f"{stage}.model_path"] = str(next(models.glob(f"*_{stage.lower()}_*")))
            settings[f"{stage}.engine_type"] = rapidocr.EngineType.OPENVINO
        settings["Global.use_cls"] = False
    return rapidocr.RapidOCR(params={"Global.log_level": "error"} | settings)


class Rapid:
    """Its recognizer alone, without the detector and the angle classifier."""

    def __init__(self, fastest: bool) -> None:
        self.ocr = open_rapid({"Global.use_det": False, "Global.use_cls": False}, fastest)

    def read_file(self, path: str) -> str:
        return "".join(self.ocr(path).txts or ())

    def read_decoded(self, images: list) -> list[str]:
        """Needs one call of read_file before it, which loads the model."""
        from rapidocr.ch_ppocr_rec import TextRecInput

        return list(self.ocr.text_rec(TextRecInput(img=images)).txts)


class RapidPages:
    def __init__(self, fastest: bool) -> None:
        self.ocr = open_rapid({}, fastest)
        # Text, so that every stage loads its model.
        self.ocr(str(Path(__file__).parents[1] / "examples/pages/sign.jpg"))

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
