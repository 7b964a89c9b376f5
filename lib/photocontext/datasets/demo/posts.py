"""The demo world's posts and descriptions, written in the Reddit release's and Flickr8k's formats.

A title names a thing, which the photo shows, and a deed, which only the comments can tell. So a captioner needs both.
"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from photocontext.core.files import write_file
from photocontext.datasets.demo.articles import write_articles
from photocontext.datasets.demo.books import write_books
from photocontext.datasets.demo.collages import TEST_LAYOUTS, TRAINING_LAYOUTS, make_collage
from photocontext.datasets.demo.stories import NAMES, PEOPLE, PLACES, pick

PHOTOS = {"train": 100, "dev": 25, "test": 25}  # Flickr8k's parts. The posts' follow from the photos' names.
POSTS_PER_PHOTO = 8
BOOK_POSTS = (0, 1, 4, 5)  # With and without a name, they quote the title or hint at it.
SAMPLE = 60  # photos that also get a vector

# Each deed as a title has it, a comment that shares its word, and one that only hints.
DEEDS = (
    ("I found in the attic", "What else was in that attic?", "So much dust under a roof."),
    ("I saw at the market", "I love that market.", "Those stalls sell everything."),
    ("I got for my birthday", "Happy birthday!", "Hope there was cake as well."),
    ("I painted for my sister", "Your sister is lucky.", "Such fine brushwork."),
    ("I spotted on my holiday", "Enjoy the holiday!", "I wish I could travel too."),
    ("I rescued from the flood", "That flood was awful.", "Glad the water went down."),
)
CHATTER = ("Nice one.", "This made me smile 😀", "Why is this so popular?", "Great light.", "[deleted]", "Saved it.")
OPENERS = ("The", "Here is the", "Look at the")


def write_posts(root: Path, seed: int = 1, photos: Mapping[str, int] = PHOTOS) -> None:
    """Write the datasets. They share their photos, each of which shows one thing."""
    rng = np.random.default_rng(seed)
    for folder in ("reddit/data", "reddit/images", "reddit/image_feats", "flickr8k/Flicker8k_Dataset"):
        (root / folder).mkdir(parents=True)
    posts, descriptions, things = [], [], {}
    sample: list[dict[str, Any]] = []
    for split, count in photos.items():
        names = [f"{split}{index}.jpg" for index in range(count)]
        write_file(root / f"flickr8k/Flickr_8k.{split}Images.txt", "\n".join(names))
        for name in names:
            collage = make_collage((TEST_LAYOUTS[0][:1],) if split == "test" else TRAINING_LAYOUTS[:2], rng)
            thing = things[root / "reddit/images" / name] = next(iter(collage.boxes))
            for folder in ("reddit/images", "flickr8k/Flicker8k_Dataset"):
                collage.photo.save(root / folder / name, quality=90)
            posts += [_post(f"{name}-{number}", name, thing, number, rng) for number in range(POSTS_PER_PHOTO)]
            deed = pick(DEEDS, rng)[0]
            descriptions += [f"{name}#{n}\t{_title(thing, deed, rng)} ." for n in range(5)]
            if len(sample) < SAMPLE:  # No model is run to make the data, so grey pixels fill the vector's place.
                grey = np.asarray(collage.photo.convert("L").resize((64, 32)), np.float32) / 255
                np.save(root / "reddit/image_feats" / f"{name}.npy", grey.reshape(1, -1))
                sample.append(pick(tuple(posts[-POSTS_PER_PHOTO:]), rng))
    posts += [posts[0] | {"id": "gone", "caption": "[deleted]"}, posts[0] | {"id": "dead", "image_hash": "dead.jpg"}]
    write_file(root / "reddit/data/whole_processed.json", json.dumps(posts))
    write_file(root / "reddit/data/test_small.json", json.dumps(sample))
    write_file(root / "flickr8k/Flickr8k.token.txt", "\n".join(descriptions))
    write_articles(root, things, rng)
    chapters = {photo: [_post("", "", thing, n, rng) for n in BOOK_POSTS] for photo, thing in things.items()}
    write_books(root / "gutenberg", chapters)


def _title(thing: str, deed: str, rng: np.random.Generator) -> str:
    return f"{pick(OPENERS, rng)} {pick(NAMES[thing][0], rng)} {deed}"


def _post(name: str, photo: str, thing: str, number: int, rng: np.random.Generator) -> dict[str, Any]:
    """Return a post. Every other title has a name in it, and of four threads two quote it, one hints and one drifts."""
    deed, quote, hint = pick(DEEDS, rng)
    named = pick((f" in {pick(PLACES, rng)}", f" with {pick(PEOPLE, rng)}"), rng) * (number % 2)
    comments = [*rng.choice(CHATTER, 2, replace=False), *([quote], [quote], [hint], [])[number // 2]]
    title = _title(thing, deed, rng) + named
    return {"id": name, "caption": title, "text": " ".join(rng.permutation(comments)), "image_hash": photo}
