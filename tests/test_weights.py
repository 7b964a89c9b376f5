"""Getting weights: the hub and spaCy's wheels, each on loopback."""

import hashlib
import io
import json
import os
import socket
import subprocess
import sys
import threading
import time
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.metadata import distribution
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pytest
from huggingface_hub import constants, file_download, hf_api
from safetensors.numpy import save

from photocontext.core.cache import Cache
from photocontext.core.errors import StudyError
from photocontext.encoders import hub, spacy_packages
from photocontext.encoders.entities import Tagger
from photocontext.encoders.features import Features
from photocontext.encoders.hub import MINILM, WEIGHTS, HubModel
from photocontext.encoders.standard import Encoders, fetch_weights
from photocontext.encoders.subjects import SubjectFinder
from photocontext.encoders.words import SpacyVectors

SMALL = ["config.json", "modules.json", "sentence_bert_config.json", "1_Pooling/config.json"]
FILES = {name: json.dumps(name).encode() for name in [*SMALL, "tokenizer.json", "tokenizer_config.json"]}
FILES[WEIGHTS] = save({"table": np.arange(64.0)})


def point_at(url, cache, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(cache))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "ENDPOINT", url)
    monkeypatch.setattr(file_download, "HUGGINGFACE_CO_URL_TEMPLATE", url + "/{repo_id}/resolve/{revision}/{filename}")
    monkeypatch.setattr(hf_api.api, "endpoint", url)


@pytest.fixture
def local_hub(tmp_path, monkeypatch):
    """A hub on which every model has FILES, and an empty cache. It answers 404 for the names in `lost`."""
    state = SimpleNamespace(asked=[], lost=set(), sign_in=False)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            state.asked.append(self.path)
            name = self.path.partition("/resolve/")[2].partition("/")[2]
            about = {"id": "any", "sha": MINILM.revision, "siblings": [{"rfilename": each} for each in FILES]}
            body = b"<html>Sign in</html>" if state.sign_in else FILES.get(name, json.dumps(about).encode())
            self.send_response(404 if name in state.lost else 200)
            self.send_header("Content-Length", str(len(body)))
            self.send_header("ETag", hashlib.sha1(body).hexdigest())
            self.send_header("X-Repo-Commit", MINILM.revision)
            self.end_headers()
            self.wfile.write(body * (self.command == "GET"))

        do_HEAD = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever, args=[0.01], daemon=True).start()
        point_at(f"http://127.0.0.1:{running.server_port}", tmp_path, monkeypatch)
        yield state
        running.shutdown()


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("model", [MINILM, HubModel("some/model", MINILM.revision), HubModel("some/model", "main")])
def test_a_model_is_downloaded_once_and_then_needs_no_request(local_hub, model):
    assert contents(model.folder()) == FILES
    local_hub.asked.clear()
    assert contents(model.folder()) == FILES
    assert not local_hub.asked


@pytest.mark.parametrize("name", FILES)
def test_a_model_that_lacks_any_one_file_is_completed(local_hub, name):
    (MINILM.folder() / name).resolve().unlink()
    assert contents(MINILM.folder()) == FILES


def test_weights_that_were_cut_short_are_downloaded_again(local_hub):
    MINILM.file().write_bytes(FILES[WEIGHTS][:-9])
    assert contents(MINILM.folder()) == FILES


def test_a_download_that_stopped_never_passes_for_a_whole_one(local_hub):
    model, local_hub.lost = HubModel("some/model", MINILM.revision), {"modules.json"}
    for _ in range(2):
        with pytest.raises(StudyError, match="some/model could not be downloaded"):
            model.folder()
    local_hub.lost = set()
    assert contents(model.folder()) == FILES


def test_a_model_is_downloaded_where_links_are_refused_as_on_windows(local_hub, monkeypatch):
    def refuse(*_):
        time.sleep(0.2)
        raise OSError("A required privilege is not held by the client")

    monkeypatch.setattr(os, "symlink", refuse)
    with pytest.warns(UserWarning, match="symlinks"):
        assert contents(MINILM.folder()) == FILES


@pytest.mark.parametrize("error", [OSError(28, "No space left on device"), RuntimeError("Data processing error")])
def test_a_failed_download_names_its_cause(local_hub, monkeypatch, error):
    monkeypatch.setattr("huggingface_hub.hf_hub_download", Mock(side_effect=error))
    with pytest.raises(StudyError, match=error.args[-1]):
        MINILM.folder()


def test_a_sign_in_page_matters_only_to_a_model_that_is_not_cached(local_hub):
    MINILM.folder()
    local_hub.sign_in = True
    assert contents(MINILM.folder()) == FILES
    with pytest.raises(StudyError, match="some/model could not be downloaded"):
        HubModel("some/model", "main").folder()


def test_a_silent_hub_is_given_up_on_and_a_cached_model_does_not_wait(local_hub, tmp_path, monkeypatch):
    MINILM.folder()
    with socket.create_server(("127.0.0.1", 0)) as silent:
        point_at(f"http://127.0.0.1:{silent.getsockname()[1]}", tmp_path, monkeypatch)
        monkeypatch.setattr(hub, "_SILENCE", 0.2)
        assert contents(MINILM.folder()) == FILES
        with pytest.raises(StudyError, match="some/model could not be downloaded"):
            HubModel("some/model", "main").folder()


def test_the_libraries_own_loaders_make_no_request_for_a_cached_model(server):
    jobs = ["detector", "regions", "images", "patches", "box_joint", "sentences", "similarity", "entailment"]
    fetch_weights(Encoders(), jobs)
    code = f"""
import sys
from photocontext.encoders import Encoders
sys.addaudithook(lambda event, arguments: event == "socket.connect" and print(arguments[1]))
for job in {jobs}:
    getattr(Encoders(), job)._stages if job == "regions" else getattr(Encoders(), job)._model
"""
    environment = os.environ | {"HF_ENDPOINT": server.url, "HF_HUB_OFFLINE": "0"}
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, env=environment)
    assert (done.returncode, done.stdout, server.asked) == (0, "", []), done.stderr


def wheel_of(name):
    """Return where spaCy publishes a pipeline's wheel, and the installed pipeline packed as that wheel."""
    site, packed = Path(distribution(name).locate_file("")), io.BytesIO()
    with zipfile.ZipFile(packed, "w") as wheel:
        for path in site.glob(f"{name}*/**/*"):
            wheel.write(path, path.relative_to(site))
    return f"/{name}-3.8.0/{name}-3.8.0-py3-none-any.whl", packed.getvalue()


@pytest.fixture
def uninstall(server, tmp_path, monkeypatch):
    """Makes spaCy's pipelines seem not to be installed. Their wheels are asked of `server`."""
    monkeypatch.setenv("PHOTOCONTEXT_CACHE", str(tmp_path))
    monkeypatch.setenv("PHOTOCONTEXT_SPACY_URL", server.url)
    return lambda: monkeypatch.setattr(spacy_packages, "distributions", lambda name: [])


def test_spacys_pipelines_are_fetched_once_unless_installed_and_give_the_same(uninstall, server, tmp_path):
    kinds, texts = (Tagger, SubjectFinder, SpacyVectors), ["John Smith flew to Paris.", "dogs"]
    server.files.update(map(wheel_of, ["en_core_web_sm", "en_core_web_md"]))
    fetch_weights(Encoders(), ["tagger", "words"])
    expected = [kind()(texts) for kind in kinds]
    assert not server.asked
    uninstall()
    fetch_weights(Encoders(), ["tagger", "subjects", "words"])
    assert server.asked == list(server.files)
    np.testing.assert_equal([kind()(texts) for kind in kinds], expected)
    assert Features(Cache(tmp_path)).hypernyms(Tagger(), texts) == ["PERSON flew to GPE.", "dogs"]
    assert server.asked == list(server.files)


@pytest.mark.parametrize("answer", [404, b"<html>Sign in</html>"])
def test_a_pipeline_out_of_reach_gives_the_command_and_is_asked_for_again(uninstall, server, answer):
    path, wheel = wheel_of("en_core_web_sm")
    server.files[path] = answer
    uninstall()
    with pytest.raises(StudyError, match="`python -m spacy download en_core_web_sm`"):
        fetch_weights(Encoders(), ["tagger"])
    server.files[path] = wheel
    assert (Tagger().weights.folder() / Path(path).name).read_bytes() == wheel
