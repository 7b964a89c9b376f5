"""`score`, on the demo world, whose labels a test can read."""

import json
import subprocess
import sys

import pandas as pd
import pytest

from photocontext import Study, StudyError, score
from photocontext.core import recorded_results
from photocontext.tools.tasks import TASKS, set_exam


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return Study("demo", out=tmp_path_factory.mktemp("out"), cache=tmp_path_factory.mktemp("cache"))


@pytest.fixture
def rows(study, tmp_path):
    """The detection template, answered rightly but for the first 23 of its 92 rows."""
    template = score(task="detection", data=study, template=tmp_path / "template.csv")
    assert list(template) == ["id", "image", "caption1", "caption2", "out_of_context", "score"]
    return template.assign(out_of_context=(study.data.pairs().rows.out_of_context ^ (template.index < 23)).astype(int))


def scored(rows, study, folder, task="detection", **options):
    rows.to_csv(folder / "answers.csv", index=False, **options)
    return score(folder / "answers.csv", task, study)


def test_answers_count_by_id_in_any_order_and_form(rows, study, tmp_path):
    found = scored(rows, study, tmp_path)
    assert found.loc[0, ["variant", "metric", "value", "n"]].tolist() == ["yours", "accuracy", 0.75, 92]
    as_scores = pd.DataFrame({"Score": rows.out_of_context * 0.6 + 0.1, "ID": rows.id.str.upper()})[::-1]
    assert scored(as_scores, study, tmp_path, sep=";", decimal=",").equals(found)
    accuracy = found[found.metric == "accuracy"].set_index(["dataset", "variant"]).value
    fair = 1 - study.data.pairs().rows.out_of_context.mean()
    assert accuracy["demo test", "yours minus constant answer: fair"] == pytest.approx(0.75 - fair)
    assert accuracy["where the site misleads", "shortcut: the site is Snopes"] == 0


def test_every_kind_of_fault_is_named_and_nothing_is_scored(rows, study, tmp_path):
    rows = rows.astype(str)
    rows.loc[1, "id"], rows.loc[2, "out_of_context"], rows.loc[3, "out_of_context"] = "r0", "maybe", ""
    with pytest.raises(StudyError) as refusal:
        scored(pd.concat([rows[1:], rows[-1:]]), study, tmp_path)
    faults = ["Unknown ids: r0", f"Repeated ids: {rows.id[91]}", f"Missing ids: {rows.id[0]}, ", f"empty: {rows.id[3]}"]
    for words in (*faults, f"is not 1 or 0: {rows.id[2]}"):
        assert words in str(refusal.value)


def test_a_template_never_replaces_answers(rows, study, tmp_path):
    with pytest.raises(StudyError, match="may hold answers"):
        score(task="detection", data=study, template=tmp_path / "template.csv")


def test_true_boxes_are_right_and_fractions_are_refused(study, tmp_path):
    rows, truth = (
        score(task="grounding", data=study, template=tmp_path / "t.csv"),
        study.data.phrases("test").rows.target,
    )
    assert (
        scored(rows.assign(box=[(320 * each).tolist() for each in truth]), study, tmp_path, "grounding").value[0] == 1
    )
    with pytest.raises(StudyError, match="in fractions"):
        scored(rows.assign(box=[each.tolist() for each in truth]), study, tmp_path, "grounding")


def test_the_true_captions_score_as_perfect(study, tmp_path):
    rows, exam = (
        score(task="captioning", data=study, template=tmp_path / "t.csv"),
        set_exam("captioning", study.data, []),
    )
    assert not rows.caption.any()
    found = scored(rows.assign(caption=exam.rows.caption), study, tmp_path, "captioning")
    assert found.query("variant == 'yours' and metric == 'rouge_l'").value.tolist() == pytest.approx([1, 1, 1])


def test_the_command_gives_json_a_figure_and_latex_without_torch(rows, study, tmp_path):
    rows.to_csv(tmp_path / "mine.csv", index=False)
    code = "import sys; from photocontext.cli import app; app(standalone_mode=False); assert 'torch' not in sys.modules"
    given = ["score", tmp_path / "mine.csv", "--task", "detection", "--data", study.data.root, "--json"]
    done = subprocess.run([sys.executable, "-c", code, *given], check=True, capture_output=True)
    assert json.loads(done.stdout)["value"] == 0.75
    assert {path.suffix for path in (tmp_path / "mine_score").iterdir()} >= {".png", ".pdf", ".tex", ".csv"}


@pytest.mark.parametrize("task", TASKS)
def test_our_recorded_answers_are_ids_and_numbers_alone(task):
    stored = json.loads((recorded_results("laptop") / "answers" / f"{task}.json").read_text(encoding="utf-8"))
    assert pd.Series(stored["id"]).str.fullmatch(r"r[0-9a-f]{10}(-\d+)?").all()
    for answers in stored["answers"].values():
        assert len(pd.DataFrame(answers, dtype=float)) == len(set(stored["id"])) > 500
