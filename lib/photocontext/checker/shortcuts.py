"""Rules that guess a pair's label without comparing its captions. They are controls: no detector may read them."""

import numpy as np
import pandas as pd

from photocontext.datasets.rows import Split

SHOWS = r"(?i)\b(?:photo(?:graph)?|image|picture|video)s? (?:\w+ly )?show(?:s|ing)?\b"
VERDICTS = (
    r"(?i)\b(?:fake|hoax|false(?:ly)?|satir\w+|fabricat\w+|doctored|manipulat\w+|photoshop\w*|digital(?:ly)?|altered"
    r"|genuine|real|authentic|purported\w*|supposed\w*|alleged\w*|claim\w*|rumou?r\w*|viral|meme|circulat\w+"
    r"|misleading|miscaptioned|no evidence|actually|social media)\b"
)


def has_wording(pairs: Split) -> np.ndarray:
    """Return which pairs have a fact-checker's turn of phrase in either caption."""
    both = pairs.rows.caption1 + " | " + pairs.rows.caption2
    return np.asarray(both.str.contains(SHOWS) | both.str.contains(VERDICTS))


def fixed_rules(pairs: Split) -> dict[str, pd.Series | np.ndarray]:
    """Return what each rule that needs no training says of each pair."""
    rows = pairs.rows
    said = {"the site is Snopes": rows.url.str.contains("snopes", case=False)} if (rows.url != "").any() else {}
    said["the file is a .png"] = rows.photo.map(lambda path: path.suffix.lower() == ".png")
    said["caption 1 says what a photo shows"] = rows.caption1.str.contains(SHOWS)
    return said | {"fact-checkers' wording in either caption": has_wording(pairs)}
