"""The libraries that a plain install leaves out."""

import json
import shlex
from collections.abc import Iterator
from contextlib import contextmanager

from nrtr_cli.errors import UsageError


def _requirement(extra: str) -> str:
    """Names the folder, wheel or repository that this copy was installed from."""
    from importlib import metadata  # slow to import

    found = next(iter(metadata.distributions(name="nrtr-cli")), None)
    origin = json.loads((found and found.read_text("direct_url.json")) or "{}")
    if "url" not in origin:
        return f"nrtr-cli[{extra}]"
    system = origin.get("vcs_info", {})
    address = f"{system['vcs']}+{origin['url']}@{system['commit_id']}" if system else origin["url"]
    return f"nrtr-cli[{extra}] @ {address}"


@contextmanager
def needing_extra(extra: str, purpose: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        command = f"pip install {shlex.quote(_requirement(extra))}"
        raise UsageError(f"{purpose} needs {error.name}; add it with: {command}") from error
