"""Drawing test images without the synthesizer, and running the command as a user does."""

import json
import os
import pty
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from http.server import ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple

import matplotlib
import numpy as np
from hypothesis import HealthCheck, settings
from PIL import Image, ImageDraw, ImageFont
from typer.testing import CliRunner

from nrtr_cli.cli.app import app

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "examples"
FONTS = Path(matplotlib.get_data_path(), "fonts", "ttf")
COMMAND = [sys.executable, "-m", "nrtr_cli"]
SENTENCE = (
    "The harbour master counted 1200 crates before noon, then sent the blue ferry north with"
    " timber, coffee and letters for the seven small towns that stand along the far shore"
    " of the bay until March 2031."
)


def seeded(examples):
    checks = list(HealthCheck)
    return settings(
        max_examples=examples,
        derandomize=True,
        deadline=None,
        database=None,
        suppress_health_check=checks,
    )


def draw(text, ink="black", ground="white", mode="RGB", size=32, margin=5, font="DejaVuSans"):
    face = ImageFont.truetype(FONTS / f"{font}.ttf", size)
    left, top, right, bottom = ImageDraw.Draw(Image.new("L", (1, 1))).textbbox((0, 0), text, face)
    image = Image.new(mode, (right - left + 2 * margin, bottom - top + 2 * margin), ground)
    ImageDraw.Draw(image).text((margin - left, margin - top), text, ink, face)
    return image


def photographed(image, seed=0):
    """With grain, since an image without any is never respelled."""
    grain = np.random.default_rng(seed).normal(30, 4, (image.height, image.width, 1))
    return Image.fromarray((np.asarray(image) * 0.7 + grain).astype(np.uint8))


def page_of(size, texts, font="DejaVuSans"):
    """Each text is (x, y, size, words). Also gives the regions, as a label file has them."""
    page, regions = Image.new("RGB", size, "white"), []
    canvas = ImageDraw.Draw(page)
    for x, y, height, text in texts:
        face = ImageFont.truetype(FONTS / f"{font}.ttf", height)
        canvas.text((x, y), text, "black", face)
        left, top, right, bottom = canvas.textbbox((x, y), text, face)
        corners = [[left, top], [right, top], [right, bottom], [left, bottom]]
        regions.append({"points": corners, "text": text})
    return page, regions


def write_pages(name, pages):
    Path(name).mkdir()
    with Path(name, "metadata.jsonl").open("w") as metadata:
        for index, (image, regions) in enumerate(pages):
            image.save(f"{name}/{index}.png")
            print(json.dumps({"file_name": f"{index}.png", "regions": regions}), file=metadata)


def write_crops(name, texts, labels=None):
    Path(name).mkdir()
    for index, text in enumerate(texts):
        draw(text).save(f"{name}/{index}.png")
    rows = (f"{index}.png\t{label}\n" for index, label in enumerate(labels or texts))
    Path(name, "gt.txt").write_text("".join(rows), "utf-8")


class Result(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def rows(self):
        return [json.loads(line) for line in self.out.splitlines()]

    @property
    def texts(self):
        return [row.get("text") for row in self.rows]


def nrtr(*arguments, stdin=None):
    result = CliRunner().invoke(app, list(map(str, arguments)), stdin, catch_exceptions=False)
    return Result(result.exit_code, os_text(result.stdout_bytes), result.stderr)


def nrtr_process(*arguments, **options):
    done = subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, **options)
    return Result(done.returncode, os_text(done.stdout), os_text(done.stderr))


def on_terminal(*arguments, **environment):
    master, slave = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "160"} | environment
    process = subprocess.Popen([*COMMAND, *arguments], stdout=slave, stderr=slave, env=environment)
    os.close(slave)
    shown = b""
    with suppress(OSError):
        while block := os.read(master, 65536):
            shown += block
    process.wait()
    os.close(master)
    return shown.decode()


def os_text(content):
    return content.decode(errors="surrogateescape")


def read(image, *options):
    """The row that `recognize` gives for one PIL image."""
    image.save("crop.png")
    result = nrtr("recognize", "crop.png", *options)
    assert result.code == 0, result
    return result.rows[0]


@contextmanager
def serving(handler):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
