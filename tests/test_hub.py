"""The real Hub client against a Hub on loopback."""

import hashlib
import json
import re
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import pytest
from support import draw, nrtr, nrtr_process, serving

from nrtr_cli import NrtrError
from nrtr_cli.store.folder import DETECTOR, RECOGNIZER
from nrtr_cli.store.registry import Entry, registered_models

COMMIT = "c0ffee" + "0" * 34


@pytest.fixture
def hub(digits_model, monkeypatch):
    """Serves the trained model under names that say what is wrong with each copy."""
    files = {path.name: path.read_bytes() for path in digits_model[0].iterdir()}
    requests = []

    class Hub(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            found = re.fullmatch(r"/team/(\w+)/resolve/(\w+)/([\w.]+)", self.path)
            repository, revision, name = found.groups() if found else ("absent", "", "")
            content = files.get(name)
            if repository == "trocr":
                content = b'{"model_type": "vision-encoder-decoder"}'
            is_member = self.headers["Authorization"] == "Bearer secret"
            if repository == "absent" or (repository == "private" and not is_member):
                return self.reply(401, {"X-Error-Code": "RepoNotFound"})
            if repository == "busy" and name == "config.json" and len(requests) <= 2:
                return self.reply((429, 503)[len(requests) - 1], {})
            if repository == "gated":
                return self.reply(403, {"X-Error-Code": "GatedRepo"})
            if revision not in ("main", "v1", COMMIT):
                return self.reply(404, {"X-Error-Code": "RevisionNotFound"})
            if content is None or (repository, name) == ("partial", "decoder.onnx"):
                return self.reply(404, {"X-Error-Code": "EntryNotFound"})
            tag = hashlib.sha256(content).hexdigest()
            if name.endswith((".json", ".md")):
                tag = hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()
            headers = {"X-Repo-Commit": COMMIT, "ETag": f'"{tag}"', "Content-Length": len(content)}
            if name == "encoder.onnx" and repository == "corrupt":
                content = content[::-1]
            if name == "encoder.onnx" and repository == "cut" and self.command == "GET":
                content, headers["Content-Length"] = content[:100], 100
            return self.reply(200, headers, content)

        do_HEAD = do_GET

        def reply(self, status, headers, content=b""):
            self.send_response(status)
            for name, value in ({"Content-Length": 0} | headers).items():
                self.send_header(name, str(value))
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(content)

        def log_message(self, *_):
            pass

    with serving(Hub) as address:
        monkeypatch.setenv("HF_ENDPOINT", address)
        yield requests, address


def test_train_publish_download_recognize_and_then_offline(hub):
    requests, _ = hub
    draw("472").save("number.png")
    assert nrtr_process("download", "team/digits@v1").code == 0
    assert nrtr_process("recognize", "number.png", "--model", "team/digits").texts == ["472"]
    requests.clear()
    for name in ("team/digits", "team/digits@v1"):
        assert nrtr("recognize", "number.png", "--model", name).texts == ["472"]
    assert not requests
    assert "team/digits@v1" in [row["name"] for row in nrtr("download").rows]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("corrupt", "checksum"),
        ("cut", "encoder.onnx"),
        ("partial", "lacks decoder.onnx"),
        ("absent", "No repository"),
        ("gated", "gated"),
        ("digits@v9", "no revision"),
    ],
)
def test_a_failed_pull_names_the_cause_and_leaves_nothing(hub, name, cause):
    result = nrtr_process("download", f"team/{name}")
    assert result.code in (1, 2)
    assert cause in result.err
    assert "Traceback" not in result.err
    assert not list(Path("cache/models").iterdir())


def test_a_busy_hub_is_asked_again(hub):
    assert nrtr_process("download", "team/busy").code == 0


def test_a_private_repository_needs_its_token(hub, monkeypatch):
    assert "HF_TOKEN" in nrtr_process("download", "team/private").err
    monkeypatch.setenv("HF_TOKEN", "secret")
    assert nrtr_process("download", "team/private").code == 0


def test_another_kind_of_model_is_refused_from_its_config_alone(hub):
    assert "holds no NRTR model" in nrtr_process("download", "team/trocr").err
    assert {Path(path).name for path in hub[0] if "resolve" in path} == {"config.json"}


def test_a_registered_model_must_match_its_pinned_checksums(hub, monkeypatch):
    from huggingface_hub import constants

    from nrtr_cli.store.hub import pull

    monkeypatch.setattr(constants, "ENDPOINT", hub[1])
    template = hub[1] + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    entry = Entry("digits", "", "team/digits", COMMIT, {"decoder.onnx": "0" * 64})
    with pytest.raises(NrtrError, match=r"decoder\.onnx .* checksum"):
        pull(entry.repository, entry.revision, entry.files, entry.folder)


def test_a_mistyped_path_is_not_sent_to_the_hub(hub, word):
    Path("models").mkdir()
    assert nrtr_process("recognize", word, "--model", "models/typo").code == 2
    assert not hub[0]


@pytest.mark.parametrize(
    ("name", "kind", "most_bytes"),
    [
        ("nrtr-en", RECOGNIZER, 30e6),
        ("nrtr-detector", DETECTOR, 3e6),
        ("nrtr-quick", RECOGNIZER, 4e6),
    ],
)
def test_the_bundled_models_match_the_registry(name, kind, most_bytes):
    entry = registered_models()[name]
    assert entry.files.keys() == set(kind.files)
    assert nrtr("download", name).out == f"{entry.folder}\n"
    assert sum(path.stat().st_size for path in entry.folder.iterdir()) < most_bytes


def test_a_model_of_a_later_format_asks_for_an_upgrade(word):
    Path("model").mkdir()
    for name in RECOGNIZER.files:
        Path("model", name).write_text(json.dumps({"model_type": "nrtr", "format_version": 2}))
    assert "upgrade nrtr" in nrtr("recognize", word, "--model", "model").err
