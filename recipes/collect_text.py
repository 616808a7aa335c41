"""Collects running text and code from Debian's manuals, one paragraph or line of code a line.

    apt-get install debian-handbook python3.11-doc
    python recipes/collect_text.py data/text

DIR/train and DIR/val get the files of disjoint chapters.
"""

import sys
import zlib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from lxml import html

HANDBOOK = Path("/usr/share/doc/debian-handbook/html")
PYTHON = Path("/usr/share/doc/python3.11/html")
LANGUAGES = "ca cs da de es fr hr id it nb nl pl pt ro sv tr"
# These pages quote texts that accuracy is reported on.
REPORTED_ON = {"license.html", "shlex.html"}
VALIDATION_EVERY = 12


def passages(folder: Path) -> Iterator[tuple[str, bool, str]]:
    """Each passage with its split, and whether it is code."""
    for file in sorted(folder.rglob("*.html")):
        if file.name in REPORTED_ON or file.name.startswith("genindex"):
            continue
        split = "train" if zlib.crc32(file.name.encode()) % VALIDATION_EVERY else "val"
        page = html.fromstring(file.read_bytes(), parser=html.HTMLParser(encoding="utf-8"))
        for element in page.xpath("//p | //div[@class='para'] | //h2 | //h3 | //pre"):
            text, is_code = element.text_content().replace("¶", ""), element.tag == "pre"
            for passage in text.splitlines() if is_code else [text]:
                if passage := " ".join(passage.split()):
                    yield split, is_code, passage


def main(target: Path) -> None:
    folders = [("english", HANDBOOK / "en-US"), ("english", PYTHON)]
    folders += [(code, next(HANDBOOK.glob(f"{code}-*"))) for code in LANGUAGES.split()]
    files, seen = defaultdict(list), set()
    for language, folder in folders:
        for split, is_code, passage in passages(folder):
            # A translation repeats the English wherever it is unfinished.
            if passage not in seen:
                seen.add(passage)
                name = "code" if is_code else language
                name = f"languages/{name}" if name in LANGUAGES.split() else name
                files[target / split / f"{name}.txt"].append(passage)
    for file, lines in files.items():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("\n".join(lines) + "\n", "utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
