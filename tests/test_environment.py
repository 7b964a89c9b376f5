import subprocess
import sys
import zipfile

from photocontext.core.folders import BUNDLED, recorded_results
from photocontext.core.results import load_table
from photocontext.report.charts import chart
from photocontext.report.style import save
from photocontext.run.plan import NOTEBOOKS


def test_the_environments_packages_import_together():
    modules = "jupyterlab, papermill, torch, torchvision, detectron2.modeling, tensorflow_hub"
    code = f"import {modules}, sentence_transformers, spacy, seaborn, nbval; print(torch.ones(2).sum().item())"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stdout.strip() == "2.0", done.stderr


def test_a_wheel_carries_notebooks_results_and_heads_and_draws_figures_without_torch(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", str(tmp_path)]
    subprocess.run(build, cwd=BUNDLED, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    bundled = tmp_path / "site" / "photocontext" / "bundled"
    assert all((bundled / "notebooks" / each.path.name).exists() for each in NOTEBOOKS)
    assert {path.stem for path in bundled.glob("data/models/*")} == {"matcher", "grounder", "checker", "README"}

    code = """
import sys; sys.path.insert(0, "site"); sys.modules["torch"] = None
from photocontext import cli
from photocontext.core import folders
assert folders.INSTALLED
sys.argv = ["photocontext", "figures"]; cli.main()"""
    installed = set((tmp_path / "site").rglob("*"))
    done = subprocess.run([sys.executable, "-B", "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert set((tmp_path / "site").rglob("*")) == installed
    drawn, committed = tmp_path / "figures" / "laptop", BUNDLED / "figures" / "laptop"
    assert {path.name for path in drawn.iterdir()} == {path.name for path in committed.iterdir()}
    assert all(path.read_text() == (committed / path.name).read_text() for path in drawn.glob("*.tex"))
    for name in ("cosmos_audit", "captioning_flickr"):  # Drawn again, in this other process: the same bytes.
        table = load_table(recorded_results("laptop"), name)
        for path in save(chart(table), tmp_path / name, table.digest):
            assert path.read_bytes() == (drawn / path.name).read_bytes()


def test_make_says_how_to_get_conda(tmp_path):
    for name in ("Makefile", "environment.yml", "pyproject.toml"):
        (tmp_path / name).write_bytes((BUNDLED / name).read_bytes())
    done = subprocess.run(["make", "study", "CONDA="], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode != 0
    assert "Install micromamba" in done.stdout
