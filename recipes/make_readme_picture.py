"""Draws docs/output.png from what the commands print. Needs Chromium and Playwright."""

import base64
import html
import json
import subprocess
import tempfile
from pathlib import Path

from draw_pages import browser_page

ROOT = Path(__file__).parents[1]
SCREENSHOT = "examples/pages/screenshot.png"
STYLE = """<style>
main { display: inline-grid; grid: auto / auto auto; gap: 0 14px; background: white }
section { padding: 16px; background: #1f2430; color: #e6e9ef; font: 14px/1.45 'DejaVu Sans Mono' }
pre { margin: 0 0 12px; font: inherit } b { color: #8fd0ff; font-weight: normal }
td { padding: 8px 18px 8px 0 } td img { display: block; max-width: 210px; max-height: 34px }
</style>"""


def nrtr(*arguments: str) -> str:
    return subprocess.check_output(["nrtr", *arguments], cwd=ROOT, text=True)


def image(path: Path) -> str:
    return f'<img src="data:image/png;base64,{base64.b64encode(path.read_bytes()).decode()}">'


with tempfile.TemporaryDirectory() as drawn:
    text = html.escape(nrtr("read", SCREENSHOT, "--draw", drawn))
    page_part = f"<pre><b>$ nrtr read screenshot.png --draw drawn</b>\n{text}</pre>"
    page_part += image(Path(drawn, "screenshot.lines.png"))
crops = sorted(map(str, ROOT.glob("examples/*.png")))
rows = "".join(
    f"<tr><td>{image(Path(row['file']))}<td>{html.escape(row['text'])}<td>{row['confidence']:.2f}"
    for row in map(json.loads, nrtr("recognize", *crops).splitlines())
)
crop_part = f"<pre><b>$ nrtr recognize examples/*.png</b></pre><table>{rows}</table>"
with browser_page() as page:
    parts = f"<section>{page_part}</section><section>{crop_part}</section>"
    page.set_content(f"<!doctype html>{STYLE}<main>{parts}</main>")
    page.locator("main").screenshot(path=ROOT / "docs/output.png")
