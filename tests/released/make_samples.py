"""Writes the samples beside this file. Run it with the package of commit e58bd33, which made the committed ones.

names.json    every public name, with the arguments of each function and method
stored.zip    a sample of each stored format's version 1, a run's folder, and the code of every notebook
"""

import ast
import importlib
import json
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat

sys.path.append(str(Path(__file__).parent))
from signatures import described

import photocontext

HERE, PACKAGE = Path(__file__).parent, Path(photocontext.__file__).parent


def public_names():
    for path in sorted(PACKAGE.rglob("*.py")):
        if path.name == "__main__.py":
            continue
        module = ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")
        names = []
        for node in ast.parse(path.read_text()).body:
            if isinstance(node, ast.FunctionDef | ast.ClassDef):
                names.append(node.name)
            elif isinstance(node, ast.Assign | ast.AnnAssign | ast.TypeAlias):
                names += [n.id for n in ast.walk(node) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)]
        loaded = importlib.import_module(module)
        yield module, {n: described(getattr(loaded, n)) for n in names if n[0] != "_" and hasattr(loaded, n)}


def write_stored(root, cache):
    from photocontext.captioning.ratings import RatingStudy
    from photocontext.corpus import dumps, news
    from photocontext.corpus.labelling import Labels
    from photocontext.corpus.pages import read_pages
    from photocontext.cosmos.best import Grounder
    from photocontext.cosmos.checker import Checker, Scale
    from photocontext.cosmos.lab import Lab
    from photocontext.plan import NOTEBOOKS
    from photocontext.study import Study

    from photocontext import runner
    from photocontext.cosmos.matching import Matcher
    from photocontext.datasets import demo_sources

    study = Study("demo", out=root / "run", cache=cache)
    runner.run(study, ["01"])
    (root / "run/report.html").unlink()  # Every run writes it anew.
    matcher = Matcher(2, 2)  # Untrained, narrow and rounded, to stay small.
    matcher.objects[2].weight.data.sign_()
    Lab(study).save_matchers({True: {0: matcher}})
    Lab(study).save(Grounder(12, 12, kinds=2), "grounder")
    quick, second = Scale(["similarity"], [-2.0], -1.0), Scale(["similarity", "contradiction"], [-2.0, 0.5], 0.25)
    Checker(quick, second, 0.3, 0.4).save(root / "run/models/checker.json")

    posts = study.data.posts()[0].rows.drop_duplicates("photo").head(2)
    rated = RatingStudy.prepare(root / "ratings", posts, {name: [f"{name} 1", f"{name} 2"] for name in "ab"})
    for row in rated.items.itertuples():
        rated.save("first rater", row.item, row.post + 2 * (row.model == "b"))

    demo_sources.write_pages(cache / "pages", photos=5)
    found = read_pages(cache / "pages", cache / "embedded")
    groups = dict(zip(found.photos, news.group_copies(found.photos), strict=True))
    pairs = news.write_cosmos(found.rows.assign(group=found.rows.photo.map(groups)), root / "corpus")
    for label, pair in enumerate(pairs.to_dict("records")):
        Labels(root / "corpus").save(pair, label)
    dumps.write_reddit(dumps.read_dumps(*demo_sources.write_dumps(cache / "dumps", posts=3))[0], root / "corpus")

    for notebook in NOTEBOOKS:
        cells = [cell.source for cell in nbformat.read(notebook.path, 4).cells if cell.cell_type == "code"]
        (root / f"{notebook.name}.json").write_text(json.dumps(cells))


if __name__ == "__main__":
    lines = [f"{json.dumps(module)}: {json.dumps(names)}" for module, names in public_names()]
    (HERE / "names.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
    with TemporaryDirectory() as root, TemporaryDirectory() as cache:
        write_stored(Path(root), Path(cache))
        shutil.make_archive(HERE / "stored", "zip", root)
