"""What the demo world's corpus would have been built from: saved news pages and Reddit dumps."""

import io
import json
from html import escape
from pathlib import Path

import numpy as np

from photocontext.core.files import write_file
from photocontext.datasets.demo.collages import TEST_LAYOUTS, TRAINING_LAYOUTS, make_collage
from photocontext.datasets.demo.posts import CHATTER, DEEDS
from photocontext.datasets.demo.stories import PEOPLE, make_stories, pick, tell

PAGE = """<!doctype html><meta charset="utf-8"><link rel="canonical" href="https://{site}.example/{number}">
<img src="logo.png" alt="The site's logo">
<figure><img src="{name}_files/photo.jpg" alt=""><figcaption>{caption}</figcaption></figure>
"""
CREDITS = ("{} (Photo: {})", '{} <span class="photo-credit">{}</span>', "{} Photograph: {}")
FRENCH = "Cette photo a été prise pendant la fête du village, selon les habitants."


def write_pages(folder: Path, photos: int = 24, seed: int = 1) -> None:
    """Write a page for each photo. Every third photo is also on a second site, smaller and with another caption."""
    rng = np.random.default_rng(seed)
    for number in range(photos):
        collage = make_collage((*TRAINING_LAYOUTS[2:], *TEST_LAYOUTS), rng)
        one, rival = make_stories([next(iter(collage.boxes))] * 2, False, rng)
        captions = {"gazette": tell(one, 0, False, rng) if number != 1 else FRENCH}
        if number % 3 == 0:
            captions["herald"] = tell(rival if number % 2 else one, 1, False, rng)
        for (site, caption), side in zip(captions.items(), (320, 200), strict=False):
            name, credited = f"{site}-{number:02}", pick(CREDITS, rng).format(escape(caption), pick(PEOPLE, rng))
            collage.photo.resize((side, side)).save(jpeg := io.BytesIO(), "JPEG", quality=side // 4)
            write_file(folder / f"{name}_files" / "photo.jpg", jpeg.getvalue())
            page = PAGE.format(site=site, number=number, name=name, caption=credited)
            write_file(folder / f"{name}.html", page)
    collage.photo.resize((32, 32)).save(logo := io.BytesIO(), "PNG")
    write_file(folder / "logo.png", logo.getvalue())


def write_dumps(folder: Path, posts: int = 12, seed: int = 0) -> tuple[Path, Path]:
    """Write submissions, of which some are flagged, and their comments. Return the two files."""
    rng = np.random.default_rng(seed)
    submissions: list[dict[str, object]] = []
    comments: list[dict[str, object]] = []
    for number in range(posts):
        deed, quote, hint = pick(DEEDS, rng)
        flags = {"removed_by_category": "moderator" if number % 6 == 5 else None, "over_18": False}
        url = f"https://pictures.example/{number}.jpg"
        submissions.append({"id": f"p{number}", "title": f"Something {deed}", "url": url, **flags})
        thread = [
            ("a", f"t3_p{number}", quote),
            ("b", f"t3_p{number}", pick(CHATTER, rng)),
            ("c", f"t1_a{number}", hint),
        ]
        for time, (name, parent, body) in enumerate(thread):
            ids = {"id": f"{name}{number}", "link_id": f"t3_p{number}", "parent_id": parent}
            comments.append({**ids, "body": body, "created_utc": time})
    folder.mkdir(parents=True, exist_ok=True)
    files = folder / "submissions.jsonl", folder / "comments.jsonl"
    for path, records in zip(files, (submissions, comments), strict=True):
        write_file(path, "".join(json.dumps(record) + "\n" for record in records))
    return files
