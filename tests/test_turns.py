"""Two processes that write to one corpus, or one rating study, lose nothing."""

import json
import multiprocessing
import time
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from photocontext.collect import dumps, news
from photocontext.collect.corpus import Labels
from photocontext.collect.ratings import RatingStudy


def add_photos(root, who):
    photos = [root / f"{who}{number}.png" for number in range(3)]
    for photo in photos:
        Image.fromarray(np.random.default_rng(list(photo.name.encode())).integers(256, size=(32, 32), dtype="u1")).save(
            photo
        )
    rows = pd.DataFrame({"photo": photos, "text": who, "page": who, "url": who, "english": True, "group": range(3)})
    news.write_cosmos(rows, root / "corpus")


def add_posts(root, who):
    post = {"id": who, "caption": "Title", "text": "Text", "image_hash": "a.jpg", "url": f"https://{who}.example/a.jpg"}
    dumps.write_reddit(pd.DataFrame([post]), root / "corpus")


def add_label(root, who):
    Labels(root / "corpus").save({"img_local_path": "test/a.jpg", "caption1": who, "caption2": "z"}, 1)


def add_rating(root, who):
    study = RatingStudy.open(root / "ratings")
    study.save("Ann", study.items.set_index("caption").item[who], 4)


def write_slowly(root, who, together):
    """Start each write with the other process, and pause between reading and replacing, so that they must overlap."""
    replace = Path.replace

    def late_replace(*paths):
        time.sleep(0.1)
        return replace(*paths)

    Path.replace = late_replace
    for add in (add_photos, add_posts, add_label, add_rating):
        together.wait(100)
        add(root, who)


def test_two_processes_take_turns(tmp_path, make_photo):
    posts = pd.DataFrame({"id": ["1"], "paragraph": "p", "image": make_photo("a.jpg")})
    study = RatingStudy.prepare(tmp_path / "ratings", posts, {"one": ["x"], "other": ["y"]})
    context = multiprocessing.get_context("spawn")
    together = context.Barrier(2)
    writers = [context.Process(target=write_slowly, args=(tmp_path, who, together)) for who in "xy"]
    for writer in writers:
        writer.start()
    for writer in writers:
        writer.join()
    assert [writer.exitcode for writer in writers] == [0, 0]

    corpus = tmp_path / "corpus"
    stored = json.loads((corpus / "reddit/data/whole_processed.json").read_text())
    assert {
        "photos": news.count_photos(corpus)["train"] + news.count_photos(corpus)["val"],
        "posts": len({post["image_hash"] for post in stored}),
        "labels": len(Labels(corpus).rows()),
        "ratings": len(study.answers_of("Ann")),
    } == {"photos": 6, "posts": 2, "labels": 2, "ratings": 2}
