"""The demo's truth is known, so its results can be held to it."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from photocontext import Study
from photocontext.checker import Checker, Evidence, photo_decides
from photocontext.core.folders import workspace
from photocontext.core.results import load_table, load_tables
from photocontext.run import recipe
from photocontext.run.plan import NOTEBOOKS
from photocontext.tools import MODELS, load_head

pytestmark = pytest.mark.after_demo
RUN = Path(os.environ.get("PHOTOCONTEXT_TEST_RUN") or workspace() / "runs" / "demo")


def value(table, variant, metric, dataset=""):
    rows = load_table(RUN / "results", table).means.query("variant == @variant and metric == @metric")
    return rows.value[rows.dataset.str.endswith(dataset)].item()


def test_the_matcher_beats_chance_on_new_wording():
    assert value("cosmos_matching", "with whole image", "match_accuracy") > 0.6


@pytest.mark.parametrize(
    ("table", "model", "control"),
    [
        ("cosmos_table2", "true boxes", "largest box (true)"),
        ("cosmos_grounding", "grounder", "fitted, without the phrase"),
    ],
)
def test_grounding_beats_its_control_by_reading_the_phrase(table, model, control):
    def accuracy(variant):
        return value(table, variant, "accuracy", "demo test phrases")

    assert accuracy(model) > max(accuracy(control), accuracy(f"{model}, shuffled phrases") + 0.2)


def test_the_audit_finds_the_planted_shortcut_and_not_one_that_is_absent():
    assert value("cosmos_audit", "learnt: source site", "accuracy") > 0.85
    assert value("cosmos_audit", "learnt: file type", "accuracy") < 0.6


def test_the_checker_gets_the_pairs_that_only_the_photo_decides():
    assert value("cosmos_checker", "text alone", "accuracy", "decides") == 0.5
    assert value("cosmos_checker", "our checker, without the photo", "accuracy", "decides") == 0.5
    assert value("cosmos_checker", "our checker", "accuracy", "decides") > 0.9


def test_the_shipped_checker_gets_every_one_of_them():
    study = Study("demo", out=RUN)
    rows = study.data.pairs().rows[photo_decides(study.data.pairs())]
    evidence = Evidence(study.features, load_head(MODELS / "grounder.safetensors")[0], study.encoders)
    assert list(Checker.load(MODELS / "checker.json").judge(evidence, rows).out_of_context) == list(rows.out_of_context)


@pytest.mark.parametrize("model", ["contextual", "pointer-generator"])
@pytest.mark.parametrize("other", ["constant caption", "{}, shuffled photos", "{}, shuffled paragraphs"])
def test_a_captioner_uses_both_the_photo_and_the_paragraph(model, other):
    assert value("captioning_real", f"{model} minus {other.format(model)}", "cider", "demo books") > 0.5


def test_more_posts_lower_the_captioners_loss():
    rows = load_table(RUN / "results", "captioning_curve").means.query(
        "variant == 'contextual' and metric == 'val_loss'"
    )
    assert len(rows) == 3 and rows.sort_values("x").value.is_monotonic_decreasing


def test_the_picker_finds_the_caption_only_in_the_posts_own_paragraph():
    elsewhere = value("captioning_ours", "phrase picker, another book's paragraph", "cider")
    assert value("captioning_ours", "phrase picker", "cider") > elsewhere + 0.5


def test_the_report_holds_every_notebook_and_table():
    page = (RUN / "report.html").read_text(encoding="utf-8")
    assert all(f'<section id="{notebook.name}">' in page for notebook in NOTEBOOKS)
    assert all(f"<b>{table}</b>" in page for notebook in NOTEBOOKS for table in notebook.tables)


def test_a_runs_figures_include_its_pictures(tmp_path):
    command = [sys.executable, "-c", "from photocontext.cli import main; main()", "figures", "--from", RUN]
    subprocess.run([*command, "--out", tmp_path], check=True)
    assert {"grounded_pairs.png", "word_clouds.pdf", "cosmos_table4.tex"} <= {path.name for path in tmp_path.iterdir()}


def test_the_plan_names_every_stage_that_a_table_used():
    study = Study("demo")
    for name, table in load_tables(RUN / "results").items():
        used = table.about["stage_versions"].keys() - {"grounder", "checker", "picker"}
        assert used == recipe(study.profile, study.encoders, name)["stage_versions"].keys(), name


def test_only_a_model_that_sees_who_wears_what_passes_the_twins():
    def accuracy(variant):
        return value("cosmos_twins", variant, "accuracy", "twins test")

    assert accuracy("text alone") == accuracy("photo alone") == 0.5
    assert accuracy("SigLIP 2 on each half") > 0.8
