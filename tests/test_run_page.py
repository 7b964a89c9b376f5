"""The reviewers' report."""

import nbformat
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from photocontext.core.results import Table, load_tables
from photocontext.core.statistics import tidy
from photocontext.report.run_page import write_run_page

STORED = "text alone, stored score"


def save(folder, values, data):
    names = {"dataset": "COSMOS test", "metric": "accuracy"}
    rows = [names | {"variant": name, "value": v, "low": v - 0.05, "high": v + 0.05} for name, v in values.items()]
    rows.append(names | {"variant": "rows", "metric": "count", "value": len(values)})
    Table("cosmos_detection", tidy(rows), {"profile": "laptop", "label": "A label.", "data": data}).save(folder)


def test_the_report_marks_what_is_outside_and_holds_the_notebooks_as_one_file(tmp_path):
    save(tmp_path / "recorded", {STORED: 0.7, "moved": 0.7}, "a")
    save(tmp_path / "results", {STORED: 0.74, "moved": 0.76, "<b>new": 0.1}, "b")
    printed = new_output("stream", name="stdout", text="<script>a caption</script>")
    cells = [new_markdown_cell("# Title $a_i < b_i$ [next](02_b.ipynb)"), new_code_cell("1", outputs=[printed])]
    nbformat.write(new_notebook(cells=cells), tmp_path / "01_a.ipynb")
    path, outside = write_run_page(
        tmp_path, load_tables(tmp_path / "recorded"), [tmp_path / "01_a.ipynb", tmp_path / "absent.ipynb"]
    )
    page = BeautifulSoup(path.read_text(encoding="utf-8").replace("<td>", "|"), "html.parser")
    assert outside == 2
    assert f"|{STORED}|accuracy||0.77 (COSMOS test)|0.700 [0.650, 0.750]|0.740 [0.690, 0.790]|\n" in page.text
    assert "|moved|accuracy|||0.700 [0.650, 0.750]|0.760 [0.710, 0.810]|outside" in page.text
    assert "|rows|count|||2|3|outside" in page.text
    for text in ("on different data", "|<b>new|", "<script>a caption</script>"):
        assert text in page.text
    assert page.select("h1 math msub")
    assert page.select('a[href="#02_b"]')
    assert not page.select("script, link, [src]")


def test_the_report_opens_with_verdicts_differences_and_what_was_left_out(tmp_path):
    save(tmp_path / "recorded", {STORED: 0.77}, "a")
    save(tmp_path / "results", {STORED: 0.6}, "a")
    known = load_tables(tmp_path / "recorded")
    path, _ = write_run_page(tmp_path, known, [tmp_path / "05_b.ipynb"], ["Left out: 05_b, for lack of COSMOS."])
    page = BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")
    for words in ("0 of the papers'", "For 1 of the others", "1 of 2 numbers", "run: 05_b", "for lack of COSMOS"):
        assert words in page.ul.text
    assert "does not hold: lower" in page.select_one("tr.outside").text
    assert not page.select("details[open]")
