"""Each publisher's layout, rebuilt from drawn crops and served on loopback."""

import hashlib
import io
import json
import shlex
import shutil
import tarfile
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat
from support import draw, nrtr, serving

from nrtr_cli.datasets.benchmarks import BENCHMARKS
from nrtr_cli.datasets.matlab import read_matlab

WORDS = ["HARBOUR", "STATION"]


def scenes(folder, annotations):
    page = Image.new("RGB", (400, 200), "grey")
    boxes = ""
    for index, text in enumerate(WORDS):
        crop = draw(text)
        page.paste(crop, (0, 90 * index))
        box = f'x="-2.0" y="{90 * index}" width="{crop.width}" height="{crop.height}"'
        boxes += f"<taggedRectangle {box}><tag>{text}</tag></taggedRectangle>"
    page.save(folder / "scene.jpg")
    scene = f"<imageName>scene.jpg</imageName><lex>GATE,\n,{','.join(WORDS)}</lex>{boxes}"
    (folder / annotations).write_text(f"<tagset><image>{scene}</image></tagset>")


def publish(name):
    folder = Path("published/inner")
    (folder / "test").mkdir(parents=True)
    named = {f"word_{index}.png": text for index, text in enumerate(WORDS)}
    for file, text in named.items():
        draw(text).save(folder / "test" / file)
    icdar = "\ufeff" + "".join(f'{file}, "{text}"\r\n' for file, text in named.items())
    listed = [{"img_path": f"x/{file}", "instances": [{"text": t}]} for file, t in named.items()]
    match name:
        case "svt" | "ic03":
            scenes(folder, "test.xml" if name == "svt" else "words.xml")
        case "iiit5k":
            fields = [
                (key, object) for key in ("ImgName", "GroundTruth", "smallLexi", "mediumLexi")
            ]
            lexicon = np.array(WORDS, object)
            rows = [(f"test/{file}", text, lexicon, lexicon) for file, text in named.items()]
            savemat(folder / "testdata.mat", {"testdata": np.array(rows, fields)})
        case "ic13" | "ic15":
            (folder / f"Challenge{2 if name == 'ic13' else 4}_Test_Task3_GT.txt").write_text(
                icdar, "utf-8"
            )
            (folder / "textrecog_test_1811.json").write_text(json.dumps({"data_list": listed[:1]}))
        case "svtp":
            (folder / "gt.txt").write_text("".join(f"{file} {t}\n" for file, t in named.items()))
        case "cute80":
            (folder / "textrecog_test.json").write_text(json.dumps({"data_list": listed}))
    return Path(shutil.make_archive("set", "gztar" if name == "iiit5k" else "zip", "published"))


@pytest.fixture
def offer(monkeypatch, tmp_path):
    class Quiet(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

    with serving(partial(Quiet, directory=tmp_path)) as address:

        def point_to(name, archive):
            files = {
                f"{address}/{archive.name}": f"md5:{hashlib.md5(archive.read_bytes()).hexdigest()}"
            }
            monkeypatch.setitem(BENCHMARKS, name, replace(BENCHMARKS[name], files=files))

        yield point_to


@pytest.mark.parametrize("name", BENCHMARKS)
def test_eval_fetches_a_benchmark_once(name, offer):
    archive = publish(name)
    offer(name, archive)
    lexicon = {"svt": "50", "iiit5k": "1k", "ic03": "full"}.get(name)
    command = "eval", "--dataset", name, *(["--lexicon", lexicon] if lexicon else [])
    first = nrtr(*command)
    archive.unlink()
    assert (first.rows[0]["count"], first.rows[0]["correct"]) == (2, 2)
    assert nrtr(*command).rows == first.rows
    assert [row["name"] for row in nrtr("download").rows if row["present"]] == [
        "nrtr-en",
        "nrtr-detector",
        "nrtr-quick",
        name,
    ]


@pytest.mark.parametrize("source", ["set.zip", "published"])
def test_an_archive_or_folder_at_hand(source):
    publish("ic15")
    assert nrtr("download", "ic15", "--from", source, "--data-dir", "data").out == "data/ic15\n"
    assert nrtr("eval", "--dataset", "ic15-1811", "--data-dir", "data").rows[0]["count"] == 1


def test_a_failed_download_explains_how_to_supply_the_file(offer):
    archive = publish("svt")
    offer("svt", archive)
    archive.unlink()
    result = nrtr("download", "svt")
    assert result.code == 1
    assert "404" in result.err
    assert "nrtr download svt --from set.zip" in result.err
    assert not list(Path("cache/benchmarks").iterdir())


def test_a_checksum_that_differs_leaves_a_way_on(offer):
    archive = publish("svt")
    offer("svt", archive)
    archive.write_bytes(archive.read_bytes() + b"republished")
    result = nrtr("download", "svt")
    assert (result.code, "checksum" in result.err) == (1, True)
    assert not list(Path("cache/benchmarks").iterdir())
    assert nrtr(*shlex.split(result.err.rpartition("run: nrtr")[2])).code == 0


@pytest.mark.parametrize("compressed", [False, True])
def test_matlab_files_read_as_scipy_wrote_them(compressed):
    fields = [("GroundTruth", object), ("smallLexi", object), ("charBB", object)]
    rows = [
        (text, np.array(["I", "CAFÉ", text], object), np.eye(2)) for text in ("A", "HARBOURS", "")
    ]
    savemat("set.mat", {"other": 7, "testdata": np.array(rows, fields)}, do_compression=compressed)
    assert read_matlab(Path("set.mat"))["testdata"] == [
        {"GroundTruth": text, "smallLexi": list(words), "charBB": None} for text, words, _ in rows
    ]


def test_an_archive_cannot_write_outside_its_folder():
    with tarfile.open("set.tar", "w") as archive:
        archive.addfile(tarfile.TarInfo("../escaped"), io.BytesIO())
    result = nrtr("download", "svt", "--from", "set.tar")
    assert result.code == 2
    assert "unsafe" in result.err
