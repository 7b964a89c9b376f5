"""VERITE (Papadopoulos et al., 2024): captions from fact checks, with its authors' CLIP vectors in place of photos."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from photocontext.core.errors import StudyError
from photocontext.core.files import fingerprint
from photocontext.datasets.rows import Split
from photocontext.datasets.tables import read_table

FILES = ("VERITE.csv", "VERITE_clip_image_embeddings_ViTL14.npy", "VERITE_clip_text_embeddings_ViTL14.npy")
LABELS = ("true", "miscaptioned", "out-of-context")


@dataclass(frozen=True)
class Claims(Split):
    """Rows of `caption`, `label`, `photo` (its name), the `story` that it is from, `photo_vector` and `text_vector`."""

    def digest(self) -> str:
        """Return a hash of the rows."""
        return fingerprint(self.rows.to_json(orient="values"))


def read_claims(folder: Path) -> Claims:
    """Read it all. A story is a true row and the false ones after it, which share its photo or its caption."""
    rows = pd.DataFrame(each.values for each in read_table(folder / FILES[0], ["caption", "imagepath", "label"]))
    try:
        rows = rows.rename(columns={"imagepath": "photo"}).assign(label=rows.label.str.strip().str.lower())
        if not rows.label.isin(LABELS).all():
            raise ValueError(f"a label is not {' or '.join(LABELS)}")
        photos, texts = (list(np.load(folder / name, allow_pickle=False)) for name in FILES[1:])
        story = (rows.label == "true").cumsum()
        return Claims("VERITE", rows.assign(story=story, photo_vector=photos, text_vector=texts))
    except (OSError, ValueError, EOFError, AttributeError) as error:
        raise StudyError(f"{folder} does not hold VERITE as published ({error}). Download it again.") from None
