"""HTML pages from the templates beside this file. Whatever goes into one is escaped."""

from jinja2 import Environment, PackageLoader


def render(template: str, **values: object) -> str:
    """Return a page."""
    pages = Environment(loader=PackageLoader("photocontext.core"), autoescape=True, trim_blocks=True)
    return pages.get_template(template).render(**values)
