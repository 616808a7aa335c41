import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import typer
from support import EXAMPLES, ROOT

from nrtr_cli.cli.app import app


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.S)


@pytest.mark.parametrize("recipe", blocks("recipes.md", "sh"))
def test_shell_recipes_run(recipe):
    if "jq" in recipe and not shutil.which("jq"):
        pytest.skip("needs jq")
    shutil.copytree(EXAMPLES, "examples")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    command = ["bash", "-eo", "pipefail", "-c", recipe]
    done = subprocess.run(command, capture_output=True, env=os.environ | {"PATH": path})
    assert (done.returncode, done.stderr) == (0, b"")


def test_the_python_example_runs(capsys):
    shutil.copytree(EXAMPLES, "examples")
    exec(blocks("python.md", "python")[0], {})
    assert capsys.readouterr().out.splitlines()[1:] == ["BREWERY", "Baker"]
    exec(blocks("python.md", "python")[1], {})
    assert capsys.readouterr().out.startswith("Baker")


def test_the_command_reference_has_every_option():
    sections = (ROOT / "docs/commands.md").read_text("utf-8").split("\n## ")
    for name, command in typer.main.get_command(app).commands.items():
        (section,) = [text for text in sections if text.startswith(f"`nrtr {name}`")]
        flags = {flag for option in command.params for flag in option.opts if flag.startswith("--")}
        assert set(re.findall(r"^\* `(?:-\w, )?(--[\w-]+)", section, re.M)) == flags | {"--help"}
