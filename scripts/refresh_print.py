"""Refresh the committed figures and the article's PDF from the recorded results."""

from pathlib import Path

from photocontext.core.files import is_users, remove_file, write_file
from photocontext.core.folders import BUNDLED, recorded_results
from photocontext.report.article import write_article
from photocontext.report.figures import write_figures


def refresh_figures(results: Path, folder: Path) -> None:
    """Draw every figure, and remove those of ours that are drawn no more. Anybody's own files stay."""
    written = write_figures(results, folder)
    for path in sorted(folder.rglob("[!.]*")):
        if path not in written and not is_users(path):
            remove_file(path)
            print(f"Removed {path}")


if __name__ == "__main__":
    refresh_figures(recorded_results("laptop"), BUNDLED / "figures" / "laptop")
    write_article(None, None)  # Its site shows those figures.
    write_file(BUNDLED / "docs" / "article.pdf", (BUNDLED / "site" / "article.pdf").read_bytes())
