"""The reviewers' report."""

from dataclasses import replace
from itertools import combinations

import nbformat
import numpy as np
import pytest
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from photocontext.core.folders import recorded_results
from photocontext.core.results import Table, load_table
from photocontext.core.statistics import tidy
from photocontext.report.agreement import agrees, compare
from photocontext.report.run_page import Progress, write_run_page

STORED = "text alone, stored score"
SOUND = "it is sound: no table is further"


def table(values, count=9, margin=0.05, seeds=(0,), threads=1, data="a"):
    names = {"dataset": "COSMOS test", "metric": "accuracy"}
    rows = [
        names | {"variant": name, "seed": seed, "value": value, "low": value - margin, "high": value + margin}
        for name, value in values.items()
        for seed in (None, *seeds)
    ]
    rows.append(names | {"variant": "rows", "metric": "count", "value": count})
    about = {"profile": "laptop", "label": "A label.", "data": data, "hardware": {"device": "cpu", "threads": threads}}
    return Table("cosmos_detection", tidy(rows), about)


def report(out, ours, recorded, progress=None, notes=()):
    ours.save(out / "results")
    progress = progress or Progress(["01_a"])
    sentence = write_run_page(out, "laptop", {recorded.name: recorded} if recorded else {}, progress, notes)
    page = BeautifulSoup((out / "report.html").read_text(encoding="utf-8").replace("<td>", "|"), "html.parser")
    assert page.p.text == sentence
    return page


def test_the_report_marks_what_differs_and_holds_the_notebooks_as_one_file(tmp_path):
    printed = new_output("stream", name="stdout", text="<script>a caption</script>")
    cells = [new_markdown_cell("# Title $a_i < b_i$ [next](02_b.ipynb)"), new_code_cell("1", outputs=[printed])]
    nbformat.write(new_notebook(cells=cells), tmp_path / "01_a.ipynb")
    ours = table({STORED: 0.79, "moved": 0.81, "<b>new": 0.1}, threads=2, data="b")
    page = report(tmp_path, ours, table({STORED: 0.7, "moved": 0.7}))
    assert page.p.text.startswith(f"This run is complete, and {SOUND}")
    assert f"|{STORED}|accuracy||0.77 (COSMOS test)|0.700 [0.650, 0.750]|0.790 [0.740, 0.840]|\n" in page.text
    assert "|moved|accuracy|||0.700 [0.650, 0.750]|0.810 [0.760, 0.860]|differs" in page.text
    for text in ("run: device cpu, threads 2", "code: device cpu, threads 1", "input files are not those"):
        assert text in page.ul.text
    for text in ("|<b>new|", "<script>a caption</script>"):
        assert text in page.text
    assert page.select("h1 math msub")
    assert page.select('a[href="#02_b"]')
    assert not page.select("script, link, [src], details[open]")


@pytest.mark.parametrize(
    ("values", "options", "is_sound"),
    [
        ((0.7, 0.7, 0.7, 0.7), {}, True),
        ((0.7, 0.7, 0.5, 0.9), {}, True),  # Half may differ, since one seed's interval leaves out its luck.
        ((0.7, 0.5, 0.5, 0.9), {}, False),
        ((0.7, 0.7, 0.7, 0.9), {"seeds": (0, 1, 2)}, False),
        ((0.7, 0.7, 0.7, 0.9), {"seeds": ()}, False),
        ((0.8, 0.8, 0.6, 0.6), {"margin": np.nan}, True),
        ((1.0, 1.0, 0.5, 0.5), {"margin": np.nan}, False),
        ((0.7, 0.7, 0.7, np.nan), {}, False),
        ((0.7, 0.7, 0.7, np.inf), {}, False),
    ],
)
def test_a_table_is_sound_while_luck_explains_its_differences(tmp_path, values, options, is_sound):
    names = "a", "b", "c", STORED
    ours, recorded = (
        table(dict(zip(names, values, strict=True)), **options),
        table(dict.fromkeys(names, 0.7), **options),
    )
    expected = SOUND if is_sound else "not sound: in cosmos_detection it is further"
    assert expected in report(tmp_path, ours, recorded).p.text


def test_another_count_is_never_luck():
    values = dict.fromkeys("abcd", 0.7)
    assert not agrees(compare(table(values, count=10), table(values)))


def test_each_recorded_seed_is_sound_beside_another_and_a_matcher_at_chance_is_not():
    for name in ("cosmos_matching", "cosmos_training", "cosmos_detection"):
        whole = load_table(recorded_results("laptop"), name)
        for first, second in combinations([replace(whole, rows=rows) for _, rows in whole.rows.groupby("seed")], 2):
            assert agrees(compare(first, second)), name
    matching = load_table(recorded_results("laptop"), "cosmos_matching")
    assert not agrees(compare(replace(matching, rows=matching.rows.assign(value=0.5, low=0.48, high=0.52)), matching))


def test_a_failure_or_a_damaged_table_comes_first_and_what_is_left_out_is_told(tmp_path):
    same, progress = table({STORED: 0.7}), Progress(["01_a", "05_b"], unfinished=["05_b"])
    page = report(tmp_path, same, same, progress, ["Left out: 05_b, for lack of COSMOS."])
    assert page.p.text.startswith(f"This run is incomplete, with 1 of 2 notebooks run in full, and {SOUND}")
    assert "for lack of COSMOS" in page.pre.text
    assert "no number that can be checked" in report(tmp_path, same, None).p.text
    (tmp_path / "results/other.csv").write_text("junk")
    opening = report(tmp_path, same, same, replace(progress, failed=["05_b"])).p.text
    assert opening == "This run is broken: 05_b failed or was stopped; results/other.csv is damaged or changed."
