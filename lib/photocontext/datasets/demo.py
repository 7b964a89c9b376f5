"""The demo world, written in COSMOS's and RefCOCO's published formats for the real readers to read back."""

import json
import pickle
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from photocontext.datasets import collages, demo_posts, stories
from photocontext.datasets.collages import SIZE, TEST_LAYOUTS, TRAINING_LAYOUTS, Collage, make_collage
from photocontext.datasets.stories import make_stories, refer, tell
from photocontext.files import file_digest, fingerprint

PHOTOS = {"train": 64, "val": 16, "test": 20}


def demo_world(cache: Path) -> Path:
    """Return the demo's data folder, making it first if this code has not made it before."""
    code = [
        file_digest(Path(str(file))) for file in (__file__, collages.__file__, stories.__file__, demo_posts.__file__)
    ]
    root = cache / f"demo-world-{fingerprint(code)}"
    if not root.exists():
        cache.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=cache) as scratch:
            write_world(Path(scratch, "world"))
            demo_posts.write_posts(Path(scratch, "world"))
            if not root.exists():  # Another run may have got there first.
                Path(scratch, "world").rename(root)
    return root


def write_world(root: Path, seed: int = 0) -> None:
    """Write every split. The two datasets share their photos, so the encoders see each only once."""
    rng = np.random.default_rng(seed)
    coco: dict[str, list[dict[str, Any]]] = {"images": [], "annotations": []}
    refs: list[dict[str, Any]] = []
    for folder in (
        *(f"cosmos/{name}" for name in ("annotations", *PHOTOS)),
        "refcoco/refcoco",
        "refcoco/images/train2014",
    ):
        (root / folder).mkdir(parents=True)
    for split, count in PHOTOS.items():
        test, rows = split == "test", []
        for index in range(count):
            collage = make_collage(TEST_LAYOUTS if test else TRAINING_LAYOUTS, rng)
            local, number = f"{split}/{index}.jpg", len(coco["images"])
            collage.photo.save(root / "cosmos" / local, quality=90)
            shutil.copyfile(root / "cosmos" / local, root / "refcoco/images/train2014" / f"{number}.jpg")
            shared = {"img_local_path": local, "maskrcnn_bboxes": list(collage.boxes.values())}
            rows += [shared | row for row in (_pairs(collage, rng) if test else [_articles(collage, rng)])]
            coco["images"].append({"id": number, "file_name": f"{number}.jpg", "width": SIZE, "height": SIZE})
            for thing, (x1, y1, x2, y2) in collage.boxes.items():
                coco["annotations"].append({"id": len(refs), "image_id": number, "bbox": [x1, y1, x2 - x1, y2 - y1]})
                ref = {"ann_id": len(refs), "image_id": number, "split": f"test{'AB'[index % 2]}" if test else split}
                refs.append(ref | {"sentences": [{"sent": text} for text in refer(thing, test, rng)]})
        (root / f"cosmos/annotations/{split}_data.json").write_text("".join(json.dumps(row) + "\n" for row in rows))
    (root / "refcoco/refcoco/instances.json").write_text(json.dumps(coco))
    (root / "refcoco/refcoco/refs(unc).p").write_bytes(pickle.dumps(refs, protocol=2))


def _articles(collage: Collage, rng: np.random.Generator) -> dict[str, Any]:
    told = make_stories(list(collage.boxes), False, rng)
    return {"articles": [{"caption": tell(story, int(rng.integers(2)), False, rng)} for story in told]}


def _pairs(collage: Collage, rng: np.random.Generator) -> list[dict[str, Any]]:
    """Return two pairs out of context, a fair pair that retells one story, and a fair pair about two things."""
    first, second = list(collage.boxes)[:2]
    one, rival, other, its_rival = make_stories([first, first, second, second], True, rng)
    rows = []
    for left, right, label in ((one, rival, 1), (other, other, 0), (other, its_rival, 1), (one, other, 0)):
        captions = tell(left, 0, True, rng), tell(right, 1, True, rng)
        # No model is run to make the data, so the captions' share of common words fills the stored score's place.
        words = [set(caption.lower().strip(".").replace(",", "").split()) for caption in captions]
        score = len(words[0] & words[1]) / min(map(len, words))
        rows.append(
            {
                "caption1": captions[0],
                "caption2": captions[1],
                "context_label": label,
                "bert_base_score": f"{score:.4f}",
            }
        )
    return rows
