"""Pulls a model folder from the Hugging Face Hub."""

import hashlib
import re
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path

from huggingface_hub import errors, get_hf_file_metadata, hf_hub_download, hf_hub_url

from nrtr_cli.errors import NrtrError, UsageError
from nrtr_cli.store.folder import CARD_FILE, CONFIG_FILE, kind_of, parse_config
from nrtr_cli.store.transfers import file_digest, staged

_BUSY = (408, 429, 500, 502, 503, 504)
_LOG_IN = "log in with `hf auth login` or set HF_TOKEN"


def _matches(path: Path, checksum: str) -> bool:
    """The Hub's ETag is a large file's SHA-256, and a small file's Git hash."""
    if re.fullmatch("[0-9a-f]{40}", checksum):
        content = path.read_bytes()
        return hashlib.sha1(b"blob %d\0%b" % (len(content), content)).hexdigest() == checksum
    return file_digest(path, "sha256") == checksum


def _fetch(repository: str, revision: str, name: str, pinned: str | None, folder: Path) -> str:
    """Downloads and verifies one file, and returns the commit that it came from."""
    address = hf_hub_url(repository, name, revision=revision)
    try:
        metadata = get_hf_file_metadata(address)
    except errors.HfHubHTTPError as error:
        # Retrying from the start would also make a machine that is offline wait for half a minute.
        if error.response.status_code not in _BUSY:
            raise
        metadata = get_hf_file_metadata(address, retry_on_errors=True)
    commit = metadata.commit_hash or revision
    # The client checks only sizes, so its shared cache could keep a corrupt file.
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        path = Path(hf_hub_download(repository, name, revision=commit, local_dir=scratch))
        if not _matches(path, pinned or metadata.etag or ""):
            raise NrtrError(f"{name} of {repository} does not match its checksum; try again")
        shutil.move(path, folder / name)
    return commit


def pull(repository: str, revision: str, checksums: Mapping[str, str], target: Path) -> str:
    """Returns the commit. Nothing reaches `target` unless every file is sound."""
    name = CONFIG_FILE
    with staged(target) as folder:
        try:
            commit = _fetch(repository, revision, name, checksums.get(name), folder)
            required = kind_of(parse_config((folder / name).read_bytes(), repository)).files
            for name in (*required[1:], CARD_FILE):
                try:
                    _fetch(repository, commit, name, checksums.get(name), folder)
                except errors.RemoteEntryNotFoundError:
                    if name in required:
                        raise
            return commit
        except errors.GatedRepoError as error:
            raise UsageError(f"{repository} is gated: ask for access, then {_LOG_IN}") from error
        except errors.RepositoryNotFoundError as error:
            raise UsageError(f"No repository {repository}; if it is private, {_LOG_IN}") from error
        except errors.RevisionNotFoundError as error:
            raise UsageError(f"{repository} has no revision {revision!r}") from error
        except errors.RemoteEntryNotFoundError as error:
            raise UsageError(f"{repository} holds no NRTR model: it lacks {name}") from error
        except NrtrError:
            raise
        except Exception as error:  # the client lets its HTTP library's errors through
            raise NrtrError(f"Cannot download {name} of {repository}: {error}") from error
