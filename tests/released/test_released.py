"""What was written against commit e58bd33, or stored by it, works today. These tests use its names throughout."""

import importlib
import json
import subprocess
import sys
import zipfile
from pathlib import Path

import pandas as pd
import pytest
import torch
from safetensors.torch import load_file
from signatures import arguments, described

HERE = Path(__file__).parent
NAMES = json.loads((HERE / "names.json").read_text())

pytestmark = pytest.mark.filterwarnings("ignore:photocontext:DeprecationWarning")


@pytest.fixture
def stored(tmp_path):
    with zipfile.ZipFile(HERE / "stored.zip") as archive:
        archive.extractall(tmp_path / "stored")
    return tmp_path / "stored"


def takes(new, old):
    """Say whether every call that the old arguments allowed is still allowed, with the same defaults."""
    kept = all(now == then or (len(then) == 2 and now[:2] == then) for now, then in zip(new, old, strict=False))
    return kept and len(new) >= len(old) and all(len(each) == 3 or "VAR" in each[1] for each in new[len(old) :])


def test_a_renamed_reordered_or_newly_required_argument_is_noticed():
    old = arguments(lambda a, b=1: 0)
    assert takes(arguments(lambda a=0, b=1, c=2: 0), old)
    for new in (lambda a, c=1: 0, lambda a, b=2: 0, lambda a: 0, lambda b=1, a=0: 0, lambda a, b=1, *, c: 0):
        assert not takes(arguments(new), old)


@pytest.mark.parametrize("module", NAMES)
def test_every_name_imports_from_its_old_place_and_takes_its_old_arguments(module):
    loaded = importlib.import_module(module)
    for name, members in NAMES[module].items():
        today = described(getattr(loaded, name))
        for member, old in members.items():
            assert member in today, (name, member)
            assert old is None or takes(today[member], old), (name, member)


def test_results_open_whole(stored):
    from photocontext.stored import load_tables

    tables = load_tables(stored / "run/results")
    assert set(tables) == {"cosmos_table1", "cosmos_table6"}
    for name, table in tables.items():
        path = stored / "run/results" / name
        assert table.rows.value.tolist() == pd.read_csv(path.with_suffix(".csv")).value.tolist()
        assert table.about == json.loads(path.with_suffix(".json").read_text())


@pytest.mark.parametrize("kind", ["Matcher", "Grounder"])
def test_a_head_opens_whole(stored, kind):
    from photocontext.cosmos.checkpoints import load_head

    head, header = load_head(path := stored / "run/models" / f"{kind.lower()}.safetensors")
    assert (type(head).__name__, header["made_with"]["profile"]) == (kind, "demo")
    torch.testing.assert_close({name: each.half().cpu() for name, each in head.state_dict().items()}, load_file(path))


def test_a_runs_matcher_serves_its_later_notebooks(stored):
    from photocontext.cosmos.lab import Lab
    from photocontext.study import Study

    assert Lab(Study("demo", out=stored / "run", cache=stored / "cache")).load_matchers()[0].settings["text_dim"] == 2


def test_a_checker_opens_whole(stored):
    from photocontext.cosmos.checker import Checker, Scale

    quick, second = Scale(["similarity"], [-2.0], -1.0), Scale(["similarity", "contradiction"], [-2.0, 0.5], 0.25)
    assert Checker.load(stored / "run/models/checker.json") == Checker(quick, second, 0.3, 0.4)


def test_a_rating_study_opens_whole(stored):
    from photocontext.captioning.ratings import RatingStudy

    study = RatingStudy.open(stored / "ratings")
    ratings, problems = study.ratings()
    assert ratings.to_dict("list") == {"a": [1, 2], "b": [3, 4]}
    assert not +problems
    assert len(study.answers_of("First rater")) == 4


def test_a_corpus_opens_whole_and_takes_more_labels(stored):
    from photocontext.corpus.labelling import Labels

    from photocontext.datasets import cosmos, reddit

    labels = Labels(stored / "corpus")
    assert cosmos.read_pairs(stored / "corpus/cosmos").rows.out_of_context.tolist() == [False, True]
    labels.save(labels.rows()[0], 1)
    assert [row["context_label"] for row in labels.rows()] == [1, 1]
    assert len(reddit.read_posts("posts", reddit.post_files(stored / "corpus/reddit")).rows) == 3


def test_a_runs_folder_gives_its_figures_and_is_resumed(stored):
    run, command = stored / "run", [sys.executable, "-m", "photocontext"]
    before = {path.name: path.read_text() for path in run.glob("results/*.csv")}
    subprocess.run([*command, "figures", "--from", run], check=True)
    assert {"cosmos_table1.tex", "cosmos_table6.pdf", "word_clouds.png"} <= {
        path.name for path in run.glob("figures/*")
    }
    subprocess.run([*command, "run", "00", "--out", run, "--cache", stored / "cache"], check=True)
    assert {path.name: path.read_text() for path in run.glob("results/*.csv")} == before
    assert '<section id="01_captioned_photos">' in (run / "report.html").read_text(encoding="utf-8")


@pytest.mark.after_demo
def test_notebooks_give_the_numbers_of_todays(stored):
    import matplotlib
    from photocontext.folders import workspace

    matplotlib.use("agg")
    for name in ("03_image_text_matching", "05_out_of_context", "09_contextual_captioner", "12_your_own_corpus"):
        parameters, *cells = json.loads((stored / f"{name}.json").read_text())
        names = {}
        for cell in (parameters, f"out = {str(stored / 'again')!r}", *cells):
            exec(cell, names)
    tables = list(stored.glob("again/results/*.csv"))
    assert len(tables) == 5
    for path in tables:
        pd.testing.assert_frame_equal(pd.read_csv(path), pd.read_csv(workspace() / "runs/demo/results" / path.name))
