"""The demo world's encyclopedia and textbook, written in Concadia's and Saylor's formats.

A paragraph tells of three things, and the caption names the one in the photo. So a captioner needs both.
"""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from photocontext.core.files import write_file
from photocontext.datasets.demo.stories import NAMES, PLACES, TRAINING_EVENTS, pick

POSTS = 36  # of each kind


def write_articles(root: Path, things: Mapping[Path, str], rng: np.random.Generator) -> None:
    """Write both, from photos that each show one thing. Each is in both, so the encoders see half as many."""
    book, entries = root / "saylor" / "text_demo", []
    pages: dict[int, list[str]] = {}
    for number, (photo, thing) in enumerate(each for each in list(things.items())[:POSTS] for _ in range(2)):
        others = rng.choice([each for each in NAMES if each != thing], 2, replace=False)
        phrases = [f"The {NAMES[each][0][0]} of {pick(PLACES[:2], rng)}" for each in (thing, *others)]
        sentences = [f"{phrase} {pick(TRAINING_EVENTS, rng)[0]}." for phrase in phrases]
        paragraph = " ".join(rng.permutation(sentences))
        if number % 2:
            texts = {"caption": phrases[0], "context": paragraph, "description": f"A {NAMES[thing][0][1]}"}
            entries.append({"article_id": number, "filename": photo.name} | {k: {"raw": t} for k, t in texts.items()})
        else:
            figure = f'<div class="figure"><img src="photos/{photo.name}"><p class="para">{phrases[0]}.</p></div>'
            pages.setdefault(number // 4, []).append(f'<p class="para">{paragraph}</p>{figure}')
        (folder := root / "concadia" / "images" if number % 2 else book / "photos").mkdir(parents=True, exist_ok=True)
        shutil.copyfile(photo, folder / photo.name)
    write_file(root / "concadia/trial_info/exp_sample.json", f"var main_trials = {json.dumps({'images': entries})}")
    for chapter, parts in pages.items():
        write_file(book / f"s{chapter:02}-01.html", "\n".join(parts))
