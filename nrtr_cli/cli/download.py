"""`nrtr download`."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated
from urllib.parse import unquote

from typer import Argument, Option

from nrtr_cli.cli import options
from nrtr_cli.errors import NrtrError, UsageError
from nrtr_cli.formats.terminal import console, table, tell
from nrtr_cli.formats.writers import to_json, use_utf8


def download(
    names: Annotated[
        list[str] | None,
        Argument(metavar="NAME", help="Models, OWNER/REPO@REVISION, or benchmarks."),
    ] = None,
    supplied: Annotated[
        list[Path] | None,
        Option(
            "--from",
            metavar="PATH",
            help="A benchmark's archive, file or folder that you already have.",
        ),
    ] = None,
    data_dir: options.DataDirOption = None,
    json: options.JsonOption = False,
) -> None:
    """Fetch models and benchmarks and print their folders; with no name, list them."""
    from nrtr_cli.datasets.benchmarks import SUBSETS, benchmark_folder, is_present
    from nrtr_cli.evaluation.selection import expand_names

    use_utf8()
    wanted = [name for name, _ in expand_names(names or [])]
    if supplied and not (len(wanted) == 1 and wanted[0] in SUBSETS):
        raise UsageError("--from goes with the name of one benchmark")
    if not wanted:
        _list(data_dir, json or not sys.stdout.isatty())
    for name in wanted:
        if name in SUBSETS:
            benchmark = SUBSETS[name][0]
            if supplied or not is_present(benchmark, data_dir):
                install_benchmark(benchmark, data_dir, supplied or [])
            folder = benchmark_folder(benchmark, data_dir)
        else:
            folder = _install_model(name)
        print(to_json({"name": name, "folder": str(folder)}) if json else folder)


def install_benchmark(name: str, data_dir: Path | None, supplied: Sequence[Path]) -> None:
    from nrtr_cli.datasets.benchmarks import BENCHMARKS, benchmark_folder
    from nrtr_cli.datasets.fetching import fetch_benchmark

    folder = benchmark_folder(name, data_dir)
    if folder.exists() and any(folder.iterdir()):
        raise UsageError(f"{folder} is not empty; move it away to convert {name} into it")
    tell(f"{'Converting' if supplied else 'Downloading'} {BENCHMARKS[name].title} into {folder}")
    count = fetch_benchmark(name, folder, supplied, console(stderr=True))
    if count != BENCHMARKS[name].count:
        tell(
            f"This copy has {count:,} crops; published figures are for {BENCHMARKS[name].count:,}."
        )


def _install_model(name: str) -> Path:
    from nrtr_cli.store.registry import find_entry
    from nrtr_cli.store.transfers import file_digest

    entry = find_entry(name)
    if entry is None:
        raise UsageError(f"No model or benchmark {name!r}; `nrtr download` lists them")
    if entry.repository:
        from nrtr_cli.store.hub import pull

        commit = pull(entry.repository, entry.revision, entry.files, entry.folder)
        tell(f"Pulled {entry.repository} at {commit}")
        return entry.folder
    for file, checksum in entry.files.items():
        if file_digest(entry.folder / file, "sha256") != checksum:
            raise NrtrError(f"{entry.folder / file} does not match its checksum; reinstall nrtr")
    return entry.folder


def _list(data_dir: Path | None, as_json: bool) -> None:
    from nrtr_cli.datasets.benchmarks import BENCHMARKS, is_present
    from nrtr_cli.store.registry import hub_folder, registered_models

    models = registered_models().values()
    pulled = sorted(set(hub_folder().glob("[!.]*")) - {entry.folder for entry in models})
    rows = [
        *((entry.name, "model", entry.is_present, entry.description) for entry in models),
        *((unquote(folder.name), "model", True, "From the Hub") for folder in pulled),
        *(
            (name, "benchmark", is_present(name, data_dir), b.title)
            for name, b in BENCHMARKS.items()
        ),
    ]
    headings = "name", "kind", "present", "description"
    if as_json:
        for row in rows:
            print(to_json(dict(zip(headings, row, strict=True))))
    else:
        cells = (
            (name, kind, "yes" if present else "no", about) for name, kind, present, about in rows
        )
        console().print(table([heading.title() for heading in headings], cells))
