import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pypdf
import pytest
import typer
from support import EXAMPLES, ROOT, nrtr

from nrtr_cli.cli.app import app


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.S)


def run_shell(script):
    """With a clipboard that prints what it gets."""
    if "jq" in script and not shutil.which("jq"):
        pytest.skip("needs jq")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    command = ["bash", "-eo", "pipefail", "-c", f"wl-copy() {{ cat; }}\n{script}"]
    done = subprocess.run(command, capture_output=True, env=os.environ | {"PATH": path})
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout.decode()


@pytest.fixture
def examples():
    shutil.copytree(EXAMPLES, "examples")


def page_recipe(part):
    (recipe,) = [recipe for recipe in blocks("page-recipes.md", "sh") if part in recipe]
    return run_shell(recipe)


@pytest.mark.parametrize("recipe", blocks("recipes.md", "sh"))
def test_crop_recipes_run(examples, recipe):
    run_shell(recipe)


def test_a_screenshot_reaches_the_clipboard(examples):
    assert "\n/home/zoë 91,554 38.0 GB +12.5%\n" in page_recipe("wl-copy")


def test_scans_become_searchable(examples):
    page_recipe("for scan"), page_recipe("all.pdf")
    assert len(os.listdir("searchable")) == 4
    assert "Ferry dues" in pypdf.PdfReader("searchable/scan.tiff.pdf").pages[1].extract_text()
    assert len(pypdf.PdfReader("all.pdf").pages) == Path("all.txt").read_text().count("\f") + 1 == 5


def test_a_receipts_total(examples):
    assert page_recipe("total") == "11.25\n"


def test_doubtful_words_are_listed_and_drawn(examples):
    assert all(row.startswith("examples/") for row in page_recipe("--draw").splitlines())
    assert len(os.listdir("drawn")) == 5


def test_our_calls_beside_the_peers_run():
    shutil.copy(EXAMPLES / "street.png", "a.png")
    Path("list.txt").write_text("a.png")
    calls = re.findall(r"`nrtr ([^`]*)` \|\n", (ROOT / "docs/page-recipes.md").read_text("utf-8"))
    assert [nrtr(*call.split()).code for call in calls] == [0] * 9


def test_the_python_example_runs(examples, capsys):
    exec(blocks("python.md", "python")[0], {})
    assert capsys.readouterr().out.splitlines()[1:] == ["BREWERY", "Baker"]
    exec(blocks("python.md", "python")[1], {})
    assert capsys.readouterr().out.startswith("NORTH PIER")


def test_the_command_reference_has_every_option():
    sections = (ROOT / "docs/commands.md").read_text("utf-8").split("\n## ")
    for name, command in typer.main.get_command(app).commands.items():
        (section,) = [text for text in sections if text.startswith(f"`nrtr {name}`")]
        flags = {flag for option in command.params for flag in option.opts if flag.startswith("--")}
        assert set(re.findall(r"^\* `(?:-\w, )?(--[\w-]+)", section, re.M)) == flags | {"--help"}
