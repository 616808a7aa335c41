"""weights.toml, and the way from a model's name to its folder."""

import os
import re
import tomllib
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from urllib.parse import quote

from nrtr_cli.errors import UsageError
from nrtr_cli.store.folder import CONFIG_FILE
from nrtr_cli.store.transfers import cache_folder

_PACKAGE = Path(__file__).parents[1]
_HUB_NAME = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?:@(.+))?")


@dataclass(frozen=True)
class Entry:
    """A model on the Hub or, without a repository, in the package."""

    name: str
    description: str = ""
    repository: str | None = None
    revision: str = "main"
    files: dict[str, str] = field(default_factory=dict)  # SHA-256 by file name

    @property
    def folder(self) -> Path:
        if self.repository is None:
            return _PACKAGE / "models" / self.name
        return hub_folder() / quote(f"{self.repository}@{self.revision}", safe="@")

    @property
    def is_present(self) -> bool:
        return (self.folder / CONFIG_FILE).is_file()


def hub_folder() -> Path:
    return cache_folder() / "models"


@cache
def registered_models() -> dict[str, Entry]:
    # A wheel has the registry inside the package, and a checkout beside it.
    path = next(
        p for p in (_PACKAGE / "weights.toml", _PACKAGE.parent / "weights.toml") if p.exists()
    )
    models = tomllib.loads(path.read_text(encoding="utf-8"))["models"]
    return {name: Entry(name, **fields) for name, fields in models.items()}


def find_entry(name: str) -> Entry | None:
    if hub_name := _HUB_NAME.fullmatch(name):
        return Entry(name, repository=hub_name[1], revision=hub_name[2] or "main")
    return registered_models().get(name)


def locate_model(model: str | os.PathLike[str]) -> Path:
    """The model's folder. Only a Hub model that was never pulled needs the network."""
    entry = registered_models().get(model) if isinstance(model, str) else None
    if entry is None:
        if Path(model).is_dir():
            return Path(model)
        entry = find_entry(model) if isinstance(model, str) else None
        # A mistyped path is not sent to the Hub.
        if entry and not entry.is_present and Path(Path(model).parts[0]).exists():
            entry = None
    if entry is None:
        raise UsageError(
            f"No model {os.fspath(model)!r}: expected a model folder, OWNER/REPO on the Hugging"
            f" Face Hub, or {', '.join(registered_models())}"
        )
    if entry.repository and not entry.is_present:
        from nrtr_cli.store.hub import pull  # slow to import

        pull(entry.repository, entry.revision, entry.files, entry.folder)
    return entry.folder
