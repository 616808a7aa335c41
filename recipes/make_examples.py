"""Draws examples/pages: python recipes/make_examples.py. Needs Chromium and Playwright."""

import io
from pathlib import Path

import cv2
import numpy as np
from draw_pages import browser_page
from PIL import Image

OUT = Path(__file__).parents[1] / "examples" / "pages"
SCREEN = """
<body style="margin:0; font:15px/1.5 'Liberation Sans'; color:#1f2430; background:#f6f7f9">
<style>td, th { padding: 5px 26px 5px 0; text-align: left } th { color: #667 }</style>
<div style="background:#23304a; color:white; padding:12px 36px; font-size:19px">Backups</div>
<div style="padding:6px 36px">
<p>The last backup finished at 02:14 and took 6 minutes.<br>
Copies older than 30 days are removed on Sundays.</p>
<table style="border-spacing:0">
<tr><th>Folder<th>Files<th>Size<th>Change
<tr><td>/srv/photos<td>48,210<td>212.4 GB<td>+1.8%
<tr><td>/srv/invoices<td>3,907<td>1.6 GB<td>-0.4%
<tr><td>/home/zoë<td>91,554<td>38.0 GB<td>+12.5%
</table>
<p style="background:#1b1e26; color:#d8e6c8; padding:9px 14px; font:14px 'DejaVu Sans Mono'">
backup --verify --since 2026-11-30</p></div>"""
SIGN = """
<body style="margin:0; height:100vh; perspective:700px; overflow:hidden;
  background:linear-gradient(#8db6dd, #d5e2ea 58%, #63804a 60%, #35482b)">
<div style="position:absolute; left:305px; top:200px; width:22px; height:300px; background:#555">
</div>
<div style="position:absolute; left:105px; top:55px; width:380px; padding:22px; color:#f4f1e4;
  background:linear-gradient(110deg, #17603f, #0e452d); border:5px solid; border-radius:18px;
  transform:rotateY(-24deg) rotateZ(-4deg); text-align:center; font:bold 34px/1.4 'DejaVu Sans'">
<div style="font-size:46px">NORTH PIER</div>Ferries 400 m<br>Café &amp; Tickets</div>"""
RECEIPT = """
<body style="margin:28px 34px; font:19px/1.5 'DejaVu Sans Mono'; background:#f4f2ec; color:#333">
<pre style="font:inherit">      HARBOUR BAKERY
    12 Quay Road, Elmouth

Rye loaf              4.20
2 x Almond bun        5.60
Coffee                2.95
Voucher              -1.50

TOTAL                11.25
Card                 11.25</pre>"""
PAPER = """<body style="margin:130px 140px; font:29px/1.35 'Liberation Serif'">
<style>p { margin: 0 0 30px } td { padding: 4px 70px 4px 0 }</style>"""
SCAN = (
    PAPER
    + """<h1 style="text-align:center">Report of the Harbour Trust</h1>
<div style="columns:2; column-gap:70px; text-align:justify">
<p>The winter storms moved more sand into the outer channel than in any year since the survey
began. At low water the depth beside the second buoy fell to 3.1 metres, and two ferries had to wait
for the tide. Dredging started in April and was finished eleven days ahead of the plan.</p>
<p>The north pier was closed for six weeks while its piles were tested. Nine of them were replaced,
and the rest should last for another twenty years. The new lamps use a third of the power of the old
ones, and they can be seen from the headland on most nights.</p></div>""",
    PAPER
    + """<h2>Accounts for the year</h2>
<p>Fees were unchanged, and the reserve grew for the third year running.</p>
<table><tr><td>Mooring fees<td>£184,300<tr><td>Ferry dues<td>£96,750
<tr><td>Dredging<td>£141,020<tr><td>Repairs to the pier<td>£88,415</table>""",
)


def grainy(image, blur, grain):
    pixels = cv2.GaussianBlur(np.asarray(image, np.float32), (0, 0), blur)
    noise = np.random.default_rng(0).normal(0, grain, pixels.shape)
    return Image.fromarray((pixels + noise).clip(0, 255).astype(np.uint8))


def scanned(image, degrees):
    grey = image.convert("L").rotate(degrees, Image.Resampling.BICUBIC, fillcolor=255)
    return grainy(grey, 0.7, 9).point(lambda level: 255 * (level > 165), "1")


with browser_page() as page:

    def shot(html, width, height):
        page.set_viewport_size({"width": width, "height": height})
        page.set_content(html)
        return Image.open(io.BytesIO(page.screenshot())).convert("RGB")

    shot(SCREEN, 520, 330).save(OUT / "screenshot.png", optimize=True)
    grainy(shot(SIGN, 640, 420), 0.9, 5).save(OUT / "sign.jpg", quality=80)
    grainy(shot(RECEIPT, 380, 345).convert("L"), 0.6, 4).save(OUT / "receipt.jpg", quality=80)
    first, second = map(scanned, (shot(html, 1654, 1170) for html in SCAN), (0.8, -0.5))
    first.save(
        OUT / "scan.tiff",
        save_all=True,
        append_images=[second],
        compression="group4",
        dpi=(200, 200),
    )
