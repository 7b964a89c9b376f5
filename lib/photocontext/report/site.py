"""The article, the executed notebooks and the docs as a static site, which Sphinx builds. It needs no server."""

import io
from pathlib import Path

from bs4 import BeautifulSoup
from sphinx.application import Sphinx
from sphinx.util.docutils import docutils_namespace

from photocontext.core.errors import StudyError
from photocontext.core.files import write_file, write_files
from photocontext.core.folders import BUNDLED, PACKAGE
from photocontext.report.notebook_page import notebook_html

COPIED = ["README.md", "CHANGELOG.md", "LICENSE", "CITATION.cff"]
COPIED += ["docs/[!.]*", "data/**/README.md", "figures/laptop/*.png"]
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


def _page(path: Path, html: str | bytes, more: str = "") -> None:
    """Write a page of Sphinx's that holds some HTML. Its first heading becomes the title."""
    page = BeautifulSoup(html, "html.parser")
    body, heading = page.body or page, page.h1
    title = heading.extract().get_text() if heading else path.stem
    write_file(path.with_suffix(".body"), f'<div class="embedded">{body.decode_contents()}</div>')
    write_file(path.with_suffix(".md"), f"# {title}\n\n```{{raw}} html\n:file: {path.stem}.body\n```\n{more}")


def write_site(article: bytes, pdf: bytes, scratch: Path, out: Path, refuse: bool) -> None:
    """Build the site in `scratch`, then write it whole. Its notebooks are the committed ones, on the demo's data."""
    source, built = scratch / "source", scratch / "built"
    copied = [path for pattern in COPIED for path in BUNDLED.glob(pattern) if path.is_file()]
    write_files({source / path.relative_to(BUNDLED): path.read_bytes() for path in copied})
    write_file(source / "docs" / "article.pdf", pdf)
    for path in BUNDLED.glob("notebooks/*.ipynb"):
        _page(source / "notebooks" / path.name, notebook_html(path, r"\1.html"))
    contents = {
        "The study": "The article <self>\nIn short <README>",
        "Notebooks": "\n".join(f"notebooks/{path.stem}" for path in sorted(source.glob("notebooks/*.md"))),
        "Manual": "docs/*\ndata/README\ndata/models/README\nCHANGELOG",
    }
    trees = (f"```{{toctree}}\n:hidden:\n:glob:\n:caption: {name}\n{pages}\n```\n" for name, pages in contents.items())
    _page(source / "index", article, "".join(trees))
    problems = io.StringIO()
    with docutils_namespace():
        Sphinx(source, None, built, scratch / "doctrees", "html", SETTINGS, None, problems, freshenv=True).build(True)
    if problems.getvalue():
        raise StudyError(f"The site was not written. It has faults, such as broken links:\n{problems.getvalue()}")
    files = {out / path.relative_to(built): path.read_bytes() for path in built.rglob("*") if path.is_file()}
    write_files(files | {out / "article.pdf": pdf}, refuse)
