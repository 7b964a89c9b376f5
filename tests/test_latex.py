"""The tables as LaTeX."""

import re
import shutil
import subprocess

import pytest

from photocontext.core.folders import BUNDLED, recorded_results
from photocontext.core.results import load_tables
from photocontext.report.tex import escaped, sheets

DEMO = load_tables(recorded_results("demo"))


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
