"""The package's shape: folders that import only downwards, and a short list of public names."""

import ast
import importlib
import re
import subprocess
import sys

import nbformat
import pytest

import photocontext
from photocontext.core.folders import BUNDLED, PACKAGE
from photocontext.run.plan import NOTEBOOKS

LAYERS = "cli benchmark run report tools checker grounder collect cosmos captioning encoders datasets core"
LAYERS = LAYERS.split()


def imports(source):
    """Yield the module and the name of everything that some code imports from the package, wherever it does."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from ((each.name, "") for each in node.names if each.name.startswith("photocontext"))
        elif isinstance(node, ast.ImportFrom):
            assert node.level < 2, "A relative import may not leave its folder."
            if (node.module or "").startswith("photocontext"):
                yield from ((node.module, each.name) for each in node.names)


def upwards(layer, source):
    allowed = {*LAYERS[LAYERS.index(layer) :], "__version__"} - ({"captioning"} if layer == "cosmos" else set())
    return {f"{module}.{name}".split(".")[1] for module, name in imports(source)} - allowed


def test_no_module_lies_loose():
    found = {path.stem for path in PACKAGE.iterdir() if path.suffix == ".py" or (path / "__init__.py").exists()}
    assert found == {*LAYERS, "__init__", "__main__"}


@pytest.mark.parametrize("layer", LAYERS[1:])
def test_a_folder_imports_only_from_those_below_it(layer):
    assert upwards(layer, "def late():\n    from photocontext import cli") == {"cli"}
    for path in (PACKAGE / layer).rglob("*.py"):
        assert not upwards(layer, path.read_text(encoding="utf-8")), path


def test_the_notebooks_import_only_what_the_docs_list_as_public():
    page = (BUNDLED / "docs" / "python.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| `(photocontext[.\w]*)` \|(.*)\|$", page, re.MULTILINE)
    listed = {(module, name) for module, names in rows for name in re.findall(r"`(\w+)`", names)}
    assert all(hasattr(importlib.import_module(module), name) for module, name in listed)
    for notebook in NOTEBOOKS:
        cells = [cell.source for cell in nbformat.read(notebook.path, 4).cells if cell.cell_type == "code"]
        assert not set(imports("\n".join(cells))) - listed, notebook.name


def test_the_package_and_a_study_load_no_torch():
    code = "import sys, photocontext; assert 'numpy' not in sys.modules; from photocontext import *"
    subprocess.run([sys.executable, "-c", f"{code}; Study(); assert 'torch' not in sys.modules"], check=True)
    assert set(photocontext.__all__) == {"Study", "StudyError", "check", "ground", "caption", "score"}
