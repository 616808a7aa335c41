import pickle
import runpy
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageSequence
from support import EXAMPLES, draw, nrtr

from nrtr_cli import ImageError, Reading, Recognizer, Region
from nrtr_cli.images.regions import with_held_pixels


def test_every_kind_of_input_gives_the_commands_result(recognizer, word):
    (row,) = nrtr("recognize", word).rows
    image = Image.open(word)
    inputs = [word, Path(word), Path(word).read_bytes(), image, np.asarray(image)]
    inputs.append(Region(word, box=(0, 0, *image.size)))
    assert set(recognizer.read_many(inputs)) == {Reading(row["text"], row["confidence"])}


def test_errors_are_raised_for_one_image_and_returned_for_many(recognizer, word):
    with pytest.raises(ImageError, match="no such file"):
        recognizer.read("missing.png")
    error, reading = recognizer.read_many([np.zeros(5), word])
    assert isinstance(error, ImageError)
    assert reading.text == "Harbour"


def test_it_is_shared_between_threads(recognizer):
    images = [draw(f"Gate {number}") for number in range(60)]
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(recognizer.read, images)) == list(recognizer.read_many(images))


def test_regions_of_an_image_that_is_not_yet_loaded():
    photo = Image.effect_noise((1500, 1500), 60).convert("RGB")
    word = draw("Harbour")
    photo.paste(word, (0, 1400))
    photo.save("photo.png")
    regions = [Region(Image.open("photo.png"), box=(0, 1400, word.width, 1400 + word.height))] * 4
    assert [one.text for one in Recognizer(workers=4).read_many(regions)] == ["Harbour"] * 4


def test_pages_of_an_opened_image(recognizer):
    texts = ["Gate", "Harbour", "Station"]
    first, *others = map(draw, texts)
    first.save("pages.tiff", save_all=True, append_images=others)
    image = Image.open("pages.tiff")
    assert recognizer.read(Region(image, page=2)).text == "Harbour"
    assert recognizer.read(image).text == "Gate"
    assert [one.text for one in recognizer.read_many(ImageSequence.Iterator(image))] == texts
    with pytest.raises(ImageError, match="no page 4"):
        recognizer.read(Region(image, page=4))


def test_many_long_lines_need_no_more_memory_than_a_few():
    line, recognizer = np.asarray(draw("north pier " * 12)), Recognizer(workers=1, batch_size=32)
    peaks = []
    for lines in (8, 48):
        tracemalloc.start()
        assert len(set(recognizer.read_many([line] * lines))) == 1
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.5 * peaks[0]


def test_it_is_pickled_with_its_settings(word):
    copy = pickle.loads(pickle.dumps(Recognizer(lexicon=iter(["HARBOUR", "STATION"]))))
    assert copy.read(word).text == "HARBOUR"


def test_an_endless_stream_is_read_only_a_little_ahead(word):
    taken = count()
    stream = (word for _ in taken)
    assert len(list(islice(Recognizer(workers=2, batch_size=4).read_many(stream), 10))) == 10
    assert next(taken) <= 200


def test_exported_graphs_run_without_nrtr(word):
    assert nrtr("export", "--out", "onnx").code == 0
    without = "import sys, runpy; sys.modules.update(nrtr_cli=None, cv2=None, torch=None)"
    script = f"{without}; del sys.argv[0]; runpy.run_path(sys.argv[0], run_name='__main__')"
    command = [sys.executable, "-c", script, EXAMPLES / "onnx_only.py", "onnx", word]
    assert subprocess.check_output(command, text=True) == "word.png\tHarbour\n"
    assert nrtr("export", "--out", "onnx").code == 2


@pytest.mark.parametrize("shape", [(40, 90), (40, 90, 3)])
def test_one_array_is_not_many_images(recognizer, shape):
    with pytest.raises(TypeError, match="call read"):
        recognizer.read_many(np.zeros(shape, np.uint8))
    assert len(list(recognizer.read_many(np.zeros((2, *shape), np.uint8)))) == 2


def test_the_regions_of_a_page_share_one_copy():
    draw("Gate").save("pages.tiff", save_all=True, append_images=[draw("Dock")])
    image = Image.open("pages.tiff")
    regions = [Region(image, box=(0, 0, 9, 9), page=page) for page in (1, 1, 1, 2, 2)]
    pixels, held = zip(*with_held_pixels(regions), strict=True)
    assert [count > 0 for count in pixels] == [True, False, False, True, False]
    assert len({id(region.image) for region in held}) == 2


def test_large_arrays_are_taken_only_a_few_ahead():
    taken = count()
    pages = (np.zeros((3000, 4000, 3), np.uint8) for _ in taken)
    next(Recognizer(workers=2).read_many(pages))
    assert next(taken) <= 10


def test_the_hosts_warning_filters_are_left_alone(word):
    script = (
        "import warnings, numpy, cv2, onnxruntime, PIL.Image; before = warnings.filters[:];"
        f"import nrtr_cli; nrtr_cli.Recognizer().read('{word}'); assert warnings.filters == before"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_the_ray_example_leaves_addresses_as_they_are():
    located = runpy.run_path(EXAMPLES / "ray_data.py")["located"]
    assert (located("s3://bucket/crops"), located("crops")) == (
        "s3://bucket/crops",
        str(Path.cwd() / "crops"),
    )
