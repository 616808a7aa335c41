"""`nrtr recognize` among other programs."""

import csv
import io
import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
import torch
from PIL import Image
from support import COMMAND, draw, nrtr, nrtr_process, on_terminal

from nrtr_cli import __version__
from nrtr_cli.cli.help import EXAMPLES as EXAMPLE_COMMANDS
from nrtr_cli.runtime.cores import usable_cores

PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


def test_a_pipe_gets_json_lines_in_input_order():
    texts = [f"Gate {n}" if n % 3 else f"{n}" for n in range(100, 500)]
    for index, text in enumerate(texts):
        draw(text).save(f"{index}.png")
    names = [f"./{index}.png" for index in range(len(texts))]
    result = nrtr("recognize", *names)
    assert (result.code, result.err) == (0, "")
    assert [row["file"] for row in result.rows] == names
    assert sum(a == b for a, b in zip(result.texts, texts, strict=True)) >= 396


def test_the_cpu_path_uses_neither_torch_nor_the_network(word):
    script = (
        "import sys, os\n"
        "def forbid(event, _):\n"
        "    if event.startswith('socket.'): os._exit(9)\n"
        "sys.addaudithook(forbid)\n"
        "from nrtr_cli.cli.app import app\n"
        f"app(['recognize', '{word}'], standalone_mode=False)\n"
        "assert not {'torch', 'huggingface_hub'} & sys.modules.keys()\n"
        "assert os.environ['ORT_DISABLE_TELEMETRY'] == '1'\n"
    )
    assert b"Harbour" in subprocess.check_output([sys.executable, "-c", script])


def test_help_loads_no_array_library():
    command = [sys.executable, "-X", "importtime", "-m", "nrtr_cli", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "recognize" in result.stdout
    assert "numpy" not in result.stderr


def test_a_terminal_gets_a_table_in_which_text_stays_text():
    name = "[bold]:smile:\x1b[31m.png"
    draw("[red]Sale").save(name)
    draw("Выход").save("page.png")
    shown = on_terminal("recognize", name, "page.png", NO_COLOR="1")
    for part in ("Confidence", r"[bold]:smile:\x1b[31m.png", "[red]Sale", "outside the"):
        assert part in shown
    assert "\x1b[3" not in shown


def test_a_long_job_on_a_terminal_shows_progress(word):
    shown = on_terminal("recognize", "--json", *[word] * 600)
    assert "/600" in shown
    assert shown.count("Harbour") == 600


def test_folders_are_read_recursively_in_natural_order():
    Path("crops/2").mkdir(parents=True)
    names = ["crops/1.png", "crops/2/a.PNG", "crops/9.png", "crops/10.png", "crops/b.png"]
    for name in [*names, "crops/._1.png"]:
        draw("Harbour").save(name)
    Path("crops/gt.txt").touch()
    os.symlink("..", "crops/2/up")
    os.symlink("loop", "crops/loop")
    Path("empty").mkdir()
    assert [row["file"] for row in nrtr("recognize", "crops").rows] == names
    assert "no image" in nrtr("recognize", "empty").rows[0]["error"]


def test_an_image_on_standard_input(word):
    (row,) = nrtr("recognize", "-", stdin=Path(word).read_bytes()).rows
    assert (row["file"], row["text"]) == ("-", "Harbour")


def test_lists_of_files(word):
    draw("Station").save("two\nlines.png")
    Path("list.txt").write_bytes(b"\xef\xbb\xbfword.png\r\n\r\nword.png")
    assert nrtr("recognize", "--files-from", "list.txt").texts == ["Harbour"] * 2
    result = nrtr("recognize", "--files-from", "-", "-0", stdin=b"two\nlines.png\0word.png\0")
    assert result.texts == ["Station", "Harbour"]


def test_folders_of_one_character_are_no_utf16(word):
    for name in "01234":
        Path(name).mkdir()
        Path(name, word).write_bytes(Path(word).read_bytes())
    result = nrtr("recognize", "--files-from", "-", "-0", stdin="\0".join("01234"))
    assert result.texts == ["Harbour"] * 5


def test_a_detectors_rows_pass_through():
    page, sign = Image.new("RGB", (600, 400), "white"), draw("Station")
    page.paste(draw("Harbour"), (20, 30))
    page.paste(sign.rotate(-90, expand=True), (300, 100))
    page.save("page.png")
    right, bottom = 300 + sign.height, 100 + sign.width
    rows = [
        {"file": "page.png", "box": [20, 30, 165, 66], "id": 7, "confidence": 0.5},
        {"file": "page.png", "quad": [[right, 100], [right, bottom], [300, bottom], [300, 100]]},
        {"file": "page.png", "box": [700, 0, 800, 10]},
        {"file": "page.png", "box": [1, 2, 3]},
        {"box": [0, 0, 5, 5]},
    ]
    listed = "\n".join([*map(json.dumps, rows), '{"file": '])
    result = nrtr("recognize", "--files-from", "-", stdin=listed)
    assert (result.code, result.texts[:2]) == (1, ["Harbour", "Station"])
    assert (
        result.rows[0].items() >= {"id": 7, "input_confidence": 0.5, "box": rows[0]["box"]}.items()
    )
    for row, cause in zip(result.rows[2:], ["outside", "a box is", '"file"', "JSON"], strict=True):
        assert cause in row["error"]


def test_formats(word):
    draw("=SUM(A1)").save("@sum.png")
    files = word, "missing.png", "@sum.png"
    assert nrtr("recognize", *files, "--format", "text").out == "Harbour\n\n=SUM(A1)\n"
    assert (
        json.loads(nrtr("recognize", *files, "--format", "json").out)
        == nrtr("recognize", *files).rows
    )
    for kind, separator in (("csv", ","), ("tsv", "\t")):
        out = nrtr("recognize", *files, "--format", kind).out
        rows = list(csv.DictReader(io.StringIO(out), delimiter=separator))
        assert [row["text"] for row in rows] == ["Harbour", "", "'=SUM(A1)"]
        assert (rows[1]["error"], rows[2]["file"]) == ("no such file or directory", "'@sum.png")


def test_file_names_that_are_not_utf8_survive():
    name = os.fsdecode(b"caf\xe9.png")
    draw("Harbour").save(name)
    result = nrtr_process("recognize", name)
    assert result.out.isascii()
    assert result.rows[0].items() >= {"file": name, "text": "Harbour"}.items()


@pytest.mark.parametrize("kind", ["csv", "tsv", "jsonl"])
def test_a_file_name_cannot_break_a_row_or_act_on_a_terminal(kind):
    out = nrtr_process("recognize", os.fsdecode(b"a\r\x1b[31m\xc2\x9b\xe9.png"), "-f", kind).out
    assert out.isascii()
    assert not set("\r\x1b") & set(out)
    assert "[31m" in out


def test_a_long_path_leaves_the_text_whole():
    Path("folder" * 20).mkdir()
    draw("Harbour Street North").save(name := f"{'folder' * 20}/sign.png")
    shown = on_terminal("recognize", name, COLUMNS="60", NO_COLOR="1")
    assert re.search(r"….*/sign\.png +Harbour Street North", shown)


def test_nothing_in_a_folder_is_passed_over_in_silence(word):
    Path("mixed").mkdir()
    files = {
        "a.pdf": (b"%PDF-1.4", "PDF"),
        "b.jxl": (b"\xff\x0a" + bytes(40), "JPEG XL"),
        "c.svg": (b"<svg/>", "SVG"),
        "d.png": (b"%PDF-1.4", "PDF"),
        "e": (b"%PDF-1.4", "PDF"),
    }
    for name, (content, _) in files.items():
        Path("mixed", name).write_bytes(content)
    os.mkfifo("mixed/f.png")
    for name, kind in (("g.JP2", "JPEG2000"), ("h", "PNG")):
        Image.open(word).save(Path("mixed", name), kind)
    Path("mixed/notes.txt").write_text("BMW_1.png\tno picture")
    result = nrtr("recognize", "mixed")
    assert (result.code, result.texts[6:]) == (1, ["Harbour"] * 2)
    for row, cause in zip(result.rows, [*(c for _, c in files.values()), "pipe"], strict=False):
        assert cause in row["error"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-be"])
def test_lists_as_windows_writes_them(word, encoding):
    mark = "\ufeff" * (encoding == "utf-16-be")
    content = (mark + f'{word}   \r\n"{word}"\r\n{{"file": "{word}"}}\r\n').encode(encoding)
    rows = nrtr("recognize", "--files-from", "-", stdin=content).rows
    assert [(row["file"], row["text"]) for row in rows] == [(word, "Harbour")] * 3


@pytest.mark.parametrize("options", [(), ("-0",)])
@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_the_letters_of_an_unmarked_utf16_list_are_no_paths(word, encoding, options):
    result = nrtr(
        "recognize", "--files-from", "-", *options, stdin=f"./{word}\nфото.png\n".encode(encoding)
    )
    assert (result.code, result.out, "UTF-16" in result.err) == (2, "", True)


@pytest.mark.parametrize(
    "row", ["{'file': 'word.png'}", '[{"file": "word.png"}]', "{file: 1}", "{"]
)
def test_a_malformed_row_is_called_json(row):
    assert "JSON" in nrtr("recognize", "--files-from", "-", stdin=row).rows[0]["error"]


def test_a_number_that_no_float_holds_passes_through_as_text(word):
    result = nrtr("recognize", "--files-from", "-", stdin=f'{{"file": "{word}", "id": 1e999}}')
    assert result.rows[0]["id"] == "1e999"


@pytest.mark.parametrize("pause", [0.002, 0.02, 0.1])
def test_a_second_ctrl_c_ends_a_long_job_too(word, pause):
    command = [*COMMAND, "recognize", *[word] * 20000]
    with subprocess.Popen(command, **PIPES, start_new_session=True) as process:
        process.stdout.readline()
        for _ in range(2):
            os.killpg(process.pid, signal.SIGINT)
            time.sleep(pause)
        _, err = process.communicate(timeout=120)
    assert (process.returncode in (130, -signal.SIGINT), err) == (True, b"")


def test_a_writer_that_waits_is_answered_and_ctrl_c_ends_it_quietly(word):
    with subprocess.Popen([*COMMAND, "recognize", "--files-from", "-"], **PIPES) as process:
        for _ in range(2):
            process.stdin.write(b"word.png\n")
            process.stdin.flush()
            assert json.loads(process.stdout.readline())["text"] == "Harbour"
        process.send_signal(signal.SIGINT)
        assert (process.wait(), process.stderr.read()) == (130, b"")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_job_leaves_no_worker_and_no_message(word, stop):
    with subprocess.Popen([*COMMAND, "recognize", *[word] * 20000], **PIPES) as process:
        process.stdout.readline()
        process.send_signal(stop)
        # The pipes close only when every worker has ended.
        out, err = process.communicate()
    assert (out.count(b"\n") < 19999, err) == (True, b"")


def test_a_closed_pipe_ends_it_quietly(word):
    with subprocess.Popen([*COMMAND, "recognize", *[word] * 5000], **PIPES) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.wait(), process.stderr.read()) == (141, b"")


def test_closed_output_is_named(word):
    result = nrtr_process("recognize", word, preexec_fn=lambda: os.close(1))
    assert (result.code, "output is closed" in result.err) == (2, True)


@pytest.mark.parametrize(
    "arguments",
    [(), ("-", "-"), ("a.png", "--batch-size", "0"), ("a.png", "--model", "nothing"),
     ("a.png", "--model", "."), ("--files-from", "absent", "--format", "csv")],
)  # fmt: skip
def test_wrong_usage_exits_2(arguments):
    result = nrtr("recognize", *arguments)
    assert (result.code, result.out) == (2, "")
    assert result.err


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")
def test_cuda_without_a_gpu_says_so(word):
    result = nrtr("recognize", word, "--device", "cuda")
    assert result.code == 2
    assert "Cannot use CUDA" in result.err


def test_auto_reads_on_the_cpu_even_beside_a_gpu(monkeypatch, word):
    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    monkeypatch.delattr("nrtr_cli.runtime.torch_engine.open_cuda_engine")
    assert nrtr("recognize", word, "--device", "auto").code == 0


@pytest.mark.parametrize("command", ["", *EXAMPLE_COMMANDS])
def test_help_names_no_python_type_and_gives_an_example(command):
    shown = nrtr(*command.split(), "--help").out
    assert not re.search(r"<[\w |\[\]]+>", shown)
    assert not command or f"nrtr {command} " in shown.partition("Examples:")[2]


@pytest.mark.parametrize(
    ("arguments", "extra"),
    [
        (["train", "--out", "model", "--steps", "1"], "train"),
        (["synth", "--out", "crops", "--count", "1"], "train"),
        (["eval", "-d", "set.parquet"], "train"),
        (["recognize", "word.png", "--device", "cuda"], "cuda"),
    ],
)
def test_what_needs_an_extra_says_how_to_get_it(arguments, extra):
    Path("set.parquet").touch()
    script = (
        "import sys; sys.modules.update(torch=None, matplotlib=None, pyarrow=None);"
        "from nrtr_cli.cli.app import app; app()"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, *arguments], capture_output=True, text=True
    )
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert f"pip install 'nrtr-cli[{extra}]" in done.stderr


def test_version_and_completion():
    assert nrtr("--version").out == f"nrtr {__version__}\n"
    asking = {"_NRTR_COMPLETE": "complete_bash", "COMP_WORDS": "nrtr rec", "COMP_CWORD": "1"}
    assert nrtr_process(env=os.environ | asking).out.split() == ["recognize"]


def test_a_containers_quota_limits_the_cores(tmp_path):
    (tmp_path / "cpu.max").write_text("50000 100000\n")
    assert usable_cores(tmp_path) == 1
    (tmp_path / "cpu.max").write_text("max 100000\n")
    assert usable_cores(tmp_path) == len(os.sched_getaffinity(0))
