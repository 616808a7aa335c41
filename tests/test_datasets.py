"""Label formats, through `nrtr eval`."""

import json
import tracemalloc
from pathlib import Path

import lmdb
import pyarrow
import pytest
from pyarrow import parquet
from support import draw, nrtr

from nrtr_cli.datasets.formats import open_dataset

LABELS = {"a.png": "007", "b c.png": "NA", "d.png": "null", "e.png": 'Café, "1;2"'}
QUOTED = {name: '"' + text.replace('"', '""') + '"' for name, text in LABELS.items()}


def lines(template, labels=LABELS):
    return "".join(template.format(*pair) + "\n" for pair in labels.items())


def json_lines(image, label):
    return "".join(json.dumps({image: name, label: text}) + "\n" for name, text in LABELS.items())


FILES = {
    "gt.txt": lines("{}\t{}"),
    "header.txt": "Crops of May\n\nimage\tlabel\n" + lines("{}\t{}"),
    "sheet.tsv": lines("{}\t{}", LABELS | {"e.png": QUOTED["e.png"]}),
    "quoted.txt": lines("{}\t{}", QUOTED),
    "quoted.tsv": "text\tfile\n" + lines("{1}\t{0}", QUOTED),
    "swapped.tsv": "text\tfile\n" + lines("{1}\t{0}"),
    "paddle.txt": lines('["{}"]\t{}'),
    "german.csv": "Mai, 2026\nBild;Beschriftung\n" + lines("{};{}", QUOTED),
    "joined.txt": lines("{}\t{}").replace("d.png", "\ufeffd.png"),
    "twice.csv": "file,text,label\n" + lines("{0},{1},{1}", QUOTED),
    "icdar.txt": lines(
        '{}, "{}"', {name: text.replace('"', r"\"") for name, text in LABELS.items()}
    ),
    "mmocr.txt": lines("{} {}"),
    "metadata.csv": "file_name,text\n" + lines("{},{}", QUOTED),
    "excel.csv": "sep=;\nLabel;File name;Notes\n" + lines("{1};{0};", QUOTED) + ";;\n",
    "bare.csv": lines("{},{}", QUOTED),
    "metadata.jsonl": json_lines("file_name", "label"),
    "mmocr.jsonl": json_lines("filename", "text"),
    "labels.json": json.dumps(LABELS),
    "mmocr.json": json.dumps(
        {"data_list": [{"img_path": n, "instances": [{"text": t}]} for n, t in LABELS.items()]}
    ),
}


@pytest.fixture(autouse=True)
def crops(isolated):
    Path("set").mkdir()
    for name, text in LABELS.items():
        draw(text).save(Path("set", name))


def labels_read(path, *options):
    result = nrtr("eval", "--dataset", path, "--predictions", "out.jsonl", *options)
    assert (result.code, result.err) == (0, "")
    return [json.loads(line)["label"] for line in Path("out.jsonl").read_text("utf-8").splitlines()]


@pytest.mark.parametrize("from_windows", [None, "utf-8", "utf-16-le"])
@pytest.mark.parametrize("name", FILES)
def test_label_files(name, from_windows):
    content = FILES[name]
    if from_windows:
        content = "\ufeff" + content.replace("\n", "\r\n\r\n")
    Path("set", name).write_bytes(content.encode(from_windows or "utf-8"))
    assert labels_read(f"set/{name}") == labels_read("set") == list(LABELS.values())


def test_doctr_keeps_its_images_in_a_folder():
    Path("doctr").mkdir()
    Path("set").rename("doctr/images")
    Path("doctr/labels.json").write_text(json.dumps(LABELS))
    assert labels_read("doctr") == list(LABELS.values())


def test_synth90k_labels_are_in_the_names():
    Path("set/3000/7").mkdir(parents=True)
    draw("slinking").save("set/3000/7/182_slinking_71711.jpg")
    Path("set/annotation.txt").write_text("./3000/7/182_slinking_71711.jpg 71711\n")
    assert labels_read("set") == ["slinking"]


def test_a_first_crop_without_a_suffix_is_not_a_title():
    Path("set/a.png").rename("set/first")
    Path("set/gt.txt").write_text("first\t007\nd.png\tnull\n")
    assert labels_read("set") == ["007", "null"]


def test_quotes_are_the_labels_own_in_a_file_that_has_bare_ones():
    Path("set/gt.txt").write_text('a.png\t"Yes"\nd.png\t12" wide\n')
    assert labels_read("set") == ['"Yes"', '12" wide']


def test_paddle_lists_several_images_of_one_label():
    Path("set/gt.txt").write_text('["a.png", "d.png"]\t007\ne.png\tNA\n')
    assert labels_read("set") == ["007", "007", "NA"]


def test_another_image_root_and_backslashes():
    Path("gt.txt").write_text("set\\a.png\t007\n")
    Path("other.txt").write_text("a.png\t007\n")
    assert labels_read("gt.txt") == labels_read("other.txt", "--image-root", "set") == ["007"]


def test_parquet_with_embedded_and_named_images():
    images = [{"bytes": Path("set", name).read_bytes(), "path": None} for name in LABELS]
    images[0] = {"bytes": None, "path": "a.png"}
    table = pyarrow.table({"image": images, "text": list(LABELS.values()), "label": range(4)})
    parquet.write_table(table, "set/train-00000-of-00001.parquet")
    assert labels_read("set") == list(LABELS.values())
    parquet.write_table(table, "set/test-00000-of-00001.parquet")
    assert "splits test, train" in nrtr("eval", "--dataset", "set").err


def test_lmdb():
    Path("many").mkdir()
    with lmdb.open("many/one") as environment, environment.begin(write=True) as database:
        database.put(b"num-samples", b"%d" % len(LABELS))
        for number, (name, text) in enumerate(LABELS.items(), start=1):
            database.put(b"image-%09d" % number, Path("set", name).read_bytes())
            database.put(b"label-%09d" % number, text.encode())
    assert labels_read("many/one") == labels_read("many") == list(LABELS.values())


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("gt.txt", b"a.png\t007\nd.png\n", "gt.txt, line 2: expected an image name, one tab"),
        ("gt.txt", b"a.png\t007\t0.9\n", "gt.txt, line 1"),
        ("x.csv", b"file_name,text\na.png,1\nd.png,1,50\n", "x.csv, line 3: 3 cells"),
        ("x.csv", b'a.png,"open\nd.png,shut\n', "x.csv, line 2"),
        ("x.csv", b'a.png,"open\nd.png,shut"\n', "x.csv, line 2: an unclosed quote"),
        ("x.jsonl", b'{"file_name": "a.png", "text": null}', "x.jsonl, line 1: the label"),
        ("x.jsonl", b'\n{"file_name": "a.png"', "x.jsonl, line 2: not valid JSON"),
        ("x.jsonl", b'{"file_name": "a.png"}', "no text or label"),
        ("gt.txt", b"a.png\tcaf\xe9\n", "gt.txt, line 1: not UTF-8"),
        ("gt.txt", b"crops/0\t007\nd.png\tNA\n", "gt.txt, line 1: 'crops/0' lacks an image suffix"),
        ("gt.txt", b"one\t1\ntwo\t2\nd.png\tNA\n", "gt.txt, line 2: 'two' lacks"),
        ("x.csv", b",007\nd.png,NA\n", "x.csv, line 1: '' lacks"),
        (
            "x.csv",
            b"file,text,ground_truth\na.png,OO7,007\n",
            "line 2: text and ground_truth differ",
        ),
        ("x.jsonl", b'{"file": "a.png", "label": "007", "text": "OO7"}', "text and label differ"),
        ("gt.txt", b'a.png\t007\nd.png\t"1,5"\n', 'the quotes around "1,5"'),
        ("gt.txt", b"\n", "no labelled crops"),
        ("x.parquet", b"nonsense", "not a readable Parquet"),
    ],
)
def test_a_bad_label_file_is_refused_with_the_place_and_cause(name, content, message):
    Path("set", name).write_bytes(content)
    result = nrtr("eval", "--dataset", f"set/{name}")
    assert (result.code, result.out) == (2, "")
    assert message in result.err


def test_samples_are_not_held_in_memory():
    Path("gt.txt").write_text("".join(f"images/{n}.jpg\tword{n}\n" for n in range(50_000)))
    tracemalloc.start()
    dataset = open_dataset(Path("gt.txt"))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert dataset[49_999].text == "word49999"
    assert peak < 20 * len(dataset)
