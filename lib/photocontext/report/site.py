"""The article, the executed notebooks and the docs as a static site, which Sphinx builds. It needs no server."""

import io
import shutil
from pathlib import Path

from bs4 import BeautifulSoup
from sphinx.application import Sphinx
from sphinx.util.docutils import docutils_namespace

from photocontext.core.errors import StudyError
from photocontext.core.files import write_file
from photocontext.core.folders import BUNDLED, PACKAGE
from photocontext.report.notebook_page import notebook_html

MARK = "photocontext-site.txt"
COPIED = ("README.md", "LICENSE", "CITATION.cff", "docs/*", "data/**/README.md", "figures/laptop/*.png")
SETTINGS = {
    "project": "photocontext",
    "extensions": ["myst_parser"],
    "myst_heading_anchors": 3,
    "html_title": "photocontext",
    "html_theme": "furo",
    "html_static_path": [str(PACKAGE / "report" / "templates" / "static")],
    "html_css_files": ["site.css"],
    "html_show_copyright": False,
    "html_copy_source": False,
    "html_show_search_summary": False,  # It would fetch each page, which a browser refuses without a server.
}


def claim_folder(out: Path) -> None:
    """Refuse a folder in which a site could replace somebody's own page."""
    if not (out / MARK).exists() and (out.is_file() or any(out.glob("[!.]*"))):
        raise StudyError(f"{out} holds files that `article` did not write. Choose an empty or a new folder for --out.")
    write_file(out / MARK, "`photocontext article` wrote this folder, and may write it again.\n")


def _page(path: Path, html: str | bytes, more: str = "") -> None:
    """Write a page of Sphinx's that holds some HTML. Its first heading becomes the title."""
    page = BeautifulSoup(html, "html.parser")
    body, heading = page.body or page, page.h1
    title = heading.extract().get_text() if heading else path.stem
    write_file(path.with_suffix(".body"), f'<div class="embedded">{body.decode_contents()}</div>')
    write_file(path.with_suffix(".md"), f"# {title}\n\n```{{raw}} html\n:file: {path.stem}.body\n```\n{more}")


def write_site(article: bytes, scratch: Path, out: Path) -> None:
    """Build the site. Its notebooks are the committed ones, which show only the demo's data."""
    for path in (each for pattern in COPIED for each in BUNDLED.glob(pattern)):
        (copy := scratch / path.relative_to(BUNDLED)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copy)
    shutil.copyfile(out / "article.pdf", scratch / "docs" / "article.pdf")
    for path in BUNDLED.glob("notebooks/*.ipynb"):
        _page(scratch / "notebooks" / path.name, notebook_html(path, r"\1.html"))
    contents = {
        "The study": "The article <self>\nIn short <README>",
        "Notebooks": "\n".join(f"notebooks/{path.stem}" for path in sorted(scratch.glob("notebooks/*.md"))),
        "Manual": "docs/*\ndata/README\ndata/models/README",
    }
    trees = (f"```{{toctree}}\n:hidden:\n:glob:\n:caption: {name}\n{pages}\n```\n" for name, pages in contents.items())
    _page(scratch / "index", article, "".join(trees))
    problems = io.StringIO()
    with docutils_namespace():
        Sphinx(scratch, None, out, scratch / ".doctrees", "html", SETTINGS, None, problems, freshenv=True).build(True)
    if problems.getvalue():
        raise StudyError(f"The site in {out} has faults, such as broken links:\n{problems.getvalue()}")
