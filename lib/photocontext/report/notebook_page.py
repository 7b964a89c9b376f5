"""An executed notebook as HTML that needs no script and no other file."""

import re
from pathlib import Path

import nbformat

MATHS = re.compile(r"\$\$(.+?)\$\$|\$([^$\n]+)\$", re.DOTALL)


def notebook_html(path: Path, link: str = r"#\1") -> str:
    """Return a notebook's body. A link to another becomes `link`, in which the first group is that one's name."""
    from latex2mathml.converter import convert
    from nbconvert import HTMLExporter

    notebook, formulas = nbformat.read(path, 4), []

    def set_aside(match: re.Match[str]) -> str:  # MathML needs no script, but Markdown must not touch it.
        formulas.append(convert(match[1] or match[2], display="block" if match[1] else "inline"))
        return f"FORMULA{len(formulas) - 1}X"

    notebook.cells = [cell for cell in notebook.cells if not cell.metadata.get("jupyter", {}).get("source_hidden")]
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = re.sub(r"\((\d\d\w+)\.ipynb\)", f"({link})", MATHS.sub(set_aside, cell.source))
    exporter = HTMLExporter(template_name="basic", exclude_input_prompt=True, exclude_output_prompt=True)
    exporter.exclude_anchor_links = True
    body = exporter.from_notebook_node(notebook)[0]
    return re.sub(r"FORMULA(\d+)X", lambda mark: dict(enumerate(formulas)).get(int(mark[1]), mark[0]), body)
