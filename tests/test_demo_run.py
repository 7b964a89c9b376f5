"""The demo's truth is known, so its results can be held to it."""

import subprocess
import sys

import pytest

from photocontext.folders import workspace
from photocontext.stored import load_table

pytestmark = pytest.mark.after_demo
RUN = workspace() / "runs" / "demo"


def value(table, variant, metric):
    return load_table(RUN / "results", table).means.query("variant == @variant and metric == @metric").value.item()


def test_the_matcher_beats_chance_on_new_wording():
    assert value("cosmos_matching", "with whole image", "match_accuracy") > 0.6


@pytest.mark.parametrize(
    ("table", "model", "boxes"), [("cosmos_table2", "true boxes", "true"), ("cosmos_grounding", "best", "predicted")]
)
def test_grounding_beats_the_largest_box_by_reading_the_phrase(table, model, boxes):
    assert value(table, model, "accuracy") > value(table, f"largest box ({boxes})", "accuracy")
    assert value(table, model, "accuracy") > value(table, f"{model}, shuffled phrases", "accuracy") + 0.2


def test_a_runs_figures_include_its_pictures(tmp_path):
    command = [sys.executable, "-c", "from photocontext.cli import main; main()", "figures", "--from", RUN]
    subprocess.run([*command, "--out", tmp_path], check=True)
    assert {"grounded_pairs.png", "word_clouds.pdf", "cosmos_table4.tex"} <= {path.name for path in tmp_path.iterdir()}
