"""Puts the notebooks, recorded results, trained heads, figures and docs into the wheel."""

from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

FOLDERS = ("notebooks", "data", "docs", "figures/laptop", "README.md", "CHANGELOG.md", "LICENSE", "CITATION.cff")


class Bundle(BuildHookInterface):
    """Copies them to photocontext/bundled. An editable install reads the checkout's own instead."""

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        """Add the folders to a standard wheel."""
        if version != "editable":
            build_data["force_include"] |= {name: f"photocontext/bundled/{name}" for name in FOLDERS}
