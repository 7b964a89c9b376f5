"""The article, its site, and the figures and tables for print."""

import re
from dataclasses import replace

import matplotlib.pyplot as plt
import pytest
from bs4 import BeautifulSoup
from matplotlib.text import Text

from photocontext.core.folders import BUNDLED, PACKAGE, recorded_results
from photocontext.core.results import load_tables
from photocontext.report.article import typeset
from photocontext.report.charts import CHARTS, chart
from photocontext.report.prose import WARNING, Numbers
from photocontext.report.style import for_print

RECORDED, DEMO = (load_tables(recorded_results(profile)) for profile in ("laptop", "demo"))


def test_no_result_is_typed_into_the_prose():
    for name in ("article.typ", "findings.md"):
        text = (PACKAGE / "report" / "templates" / name).read_text(encoding="utf-8")
        prose = re.sub(r"\{\{.*?\}\}|\{%.*?%\}", "", text.partition("= The papers' claims")[2] or text)
        assert set(re.findall(r"\d+%|\d\.\d+(?![\d.]*(?:fr|pt))", prose)) <= {"95%", "0.5"}


def test_a_sentence_is_marked_once_its_numbers_turn():
    numbers, table = Numbers(RECORDED), RECORDED["cosmos_same_object"]
    assert WARNING not in numbers.render("findings.md")
    rows = table.rows.copy()
    rows.loc[rows.variant == "better grounder minus better grounder, photo swapped", "low"] = -0.01
    numbers = Numbers(RECORDED | {table.name: replace(table, rows=rows)})
    assert f"({WARNING}) **With better boxes" in numbers.render("findings.md")
    assert [each[:19] for each in numbers.contradicted] == ["**With better boxes"]


def test_a_demo_runs_article_says_what_it_read_and_what_it_contradicts(tmp_path):
    _, html, contradicted = typeset(DEMO, ["Demo data #with [markup]."], tmp_path)
    text = BeautifulSoup(html, "html.parser").text
    assert "Demo data #with [markup]." in text and "read demo" in text
    assert text.count(WARNING) == len(contradicted) > 0


@pytest.mark.parametrize("name", sorted(RECORDED.keys() & CHARTS.keys()))
def test_a_chart_for_print_has_a_journals_size_and_no_title(name):
    figure = for_print(chart(RECORDED[name]))
    texts = [each for each in figure.findobj(Text) if each.get_text() and each.get_visible()]
    assert figure.get_figwidth() in (3.3, 6.9) and figure.get_figheight() < 9.5
    assert min(each.get_fontsize() for each in texts) >= 7
    assert not [each for each in texts if re.search(r"Table \d|Stand-in", each.get_text())]
    assert RECORDED[name].about["label"] in (BUNDLED / f"figures/laptop/{name}.caption.txt").read_text(encoding="utf-8")
    plt.close(figure)
