"""The article, its site, and the figures and tables for print."""

import re
import shutil
import subprocess
import sys
from dataclasses import replace
from urllib.parse import unquote, urlsplit

import matplotlib.pyplot as plt
import pytest
from bs4 import BeautifulSoup
from matplotlib.text import Text

from photocontext import StudyError
from photocontext.core.folders import BUNDLED, PACKAGE, recorded_results
from photocontext.core.results import load_tables
from photocontext.report.article import typeset, write_article
from photocontext.report.charts import CHARTS, chart
from photocontext.report.prose import WARNING, Numbers
from photocontext.report.style import for_print
from photocontext.report.tex import escaped, sheets
from photocontext.run.plan import NOTEBOOKS

RECORDED, DEMO = (load_tables(recorded_results(profile)) for profile in ("laptop", "demo"))


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    code = "import sys; sys.modules['torch'] = None; from photocontext.cli import main; main()"
    out = tmp_path_factory.mktemp("site")
    done = subprocess.run([sys.executable, "-c", code, "article", "--out", out], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "contradicted: 0." in done.stdout
    return out


def test_the_article_has_a_journals_length_and_the_committed_one_is_current(site):
    built, committed = ((folder / "article.pdf").read_bytes() for folder in (site, BUNDLED / "docs"))
    assert 8 <= len(re.findall(rb"/Type ?/Page\b", built)) <= 12
    source = re.compile(rb"Source ([0-9a-f]+)")
    assert source.search(built)[1] == source.search(committed)[1]
    text = (site / "index.html").read_text(encoding="utf-8")
    assert "not measured" not in text and "0.768 [0.738, 0.797]" in text


def test_every_link_of_the_site_leads_somewhere_and_search_knows_the_notebooks(site):
    pages = {
        path: BeautifulSoup(path.read_bytes(), "html.parser")
        for path in site.rglob("*.html")
        if "_static" not in path.parts
    }
    anchors = {path: {each["id"] for each in page.select("[id]")} for path, page in pages.items()}
    assert {each.name for each in NOTEBOOKS} | {"index", "results", "search"} <= {path.stem for path in pages}
    for path, page in pages.items():
        for each in page.select("[href], [src]"):
            link = urlsplit(each.get("href") or each.get("src") or "")
            if not link.scheme:
                target = (path.parent / unquote(link.path)).resolve() if link.path else path
                assert target.exists(), (path.name, link)
                assert not link.fragment or unquote(link.fragment) in anchors[target], (path.name, link)
    assert "roialign" in (site / "searchindex.js").read_text(encoding="utf-8")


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


def test_a_site_never_replaces_somebodys_own_pages(tmp_path):
    (tmp_path / "index.html").write_text("mine")
    with pytest.raises(StudyError, match="did not write"):
        write_article(None, tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize("name", sorted(RECORDED.keys() & CHARTS.keys()))
def test_a_chart_for_print_has_a_journals_size_and_no_title(name):
    figure = for_print(chart(RECORDED[name]))
    texts = [each for each in figure.findobj(Text) if each.get_text() and each.get_visible()]
    assert figure.get_figwidth() in (3.3, 6.9) and figure.get_figheight() < 9.5
    assert min(each.get_fontsize() for each in texts) >= 7
    assert not [each for each in texts if re.search(r"Table \d|Stand-in", each.get_text())]
    assert RECORDED[name].about["label"] in (BUNDLED / f"figures/laptop/{name}.caption.txt").read_text(encoding="utf-8")
    plt.close(figure)


def compiled(folder, body):
    """Return pdflatex's complaints about a body set in the standard article class."""
    preamble = r"\documentclass{article}\usepackage{array,booktabs,longtable}\begin{document}"
    (folder / "all.tex").write_text(f"{preamble}\n{body}\n\\end{{document}}", encoding="utf-8")
    subprocess.run(["pdflatex", "-interaction=nonstopmode", "all.tex"], cwd=folder, capture_output=True)
    log = (folder / "all.log").read_text(encoding="latin-1")
    return re.findall(r"^!.*|Overfull.*|Float too large.*|.*multiply defined.*", log, re.MULTILINE)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="It needs LaTeX, which .ci/run installs.")
def test_every_table_compiles_and_fits_its_page(tmp_path):
    assert "Overfull" in compiled(tmp_path, r"\begin{tabular}{l}" + "wide" * 40 + r"\end{tabular}")[0]
    files = [path.read_text(encoding="utf-8") for path in (BUNDLED / "figures" / "laptop").rglob("*.tex")]
    assert len(files) > 50 and all(text.count(r"\caption{") == text.count(r"\label{") == 1 for text in files)
    assert not compiled(tmp_path, "\\clearpage\n".join([*files, escaped(r"\x & 5% $ # _ {} ~ ^ <|>")]))
    demo = [text for table in DEMO.values() for text in sheets(table).values()]
    assert all(re.search(r"\\caption\{.*Demo data", text) for text in demo)
    assert not compiled(tmp_path, "\\clearpage\n".join(demo))
