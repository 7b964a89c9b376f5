"""spaCy's pipelines, which are not on PyPI: an installed one, or else its wheel, fetched into the cache."""

import os
from dataclasses import dataclass
from importlib.metadata import Distribution, distributions
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import is_zipfile

from photocontext.core.errors import StudyError
from photocontext.core.folders import default_cache

_RELEASE = "3.8.0"
_ADDRESS = "https://github.com/explosion/spacy-models/releases/download"


@dataclass(frozen=True)
class SpacyPackage:
    """A pipeline, by its package's name."""

    name: str

    def release(self) -> str:
        """Return the version that `load` gives."""
        return installed.version if (installed := self._installed()) else _RELEASE

    def folder(self) -> Path:
        """Return the folder that holds the package or its wheel, downloading that if need be."""
        return Path(str(installed.locate_file(""))) if (installed := self._installed()) else self._wheel().parent

    def load(self, **parts: list[str]) -> Any:
        """Return the pipeline. A wheel is unpacked afresh, which checks its every byte, and none of its code is run."""
        import spacy

        from photocontext.datasets.fetching import unpack

        if self._installed():
            return spacy.load(self.name, **parts)
        with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            unpack(self._wheel(), Path(scratch, "wheel"))
            return spacy.load(Path(scratch, "wheel", self.name, f"{self.name}-{_RELEASE}"), **parts)

    def _installed(self) -> Distribution | None:
        return next(iter(distributions(name=self.name)), None)

    def _wheel(self) -> Path:
        from photocontext.datasets.fetching import fetch

        tag, address = f"{self.name}-{_RELEASE}", os.environ.get("PHOTOCONTEXT_SPACY_URL") or _ADDRESS
        wheel = default_cache() / "weights" / f"{tag}-py3-none-any.whl"
        url = f"{address.rstrip('/')}/{tag}/{wheel.name}"
        advice = f"Or install it with `python -m spacy download {self.name}`."
        try:
            if is_zipfile(fetch(url, wheel)):
                return wheel
        except StudyError as error:
            raise StudyError(f"{error} {advice}") from None
        wheel.unlink()
        raise StudyError(f"What came from {url} is not a whole wheel. Run again to fetch it anew. {advice}")
