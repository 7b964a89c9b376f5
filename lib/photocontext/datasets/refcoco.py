"""RefCOCO, RefCOCO+ (Yu et al., 2016) and RefCOCOg (Mao et al., 2016): expressions that single out one object."""

import json
import pickle
from collections import Counter, defaultdict
from collections.abc import Collection
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from photocontext.core.errors import StudyError
from photocontext.datasets.rows import (
    Split,
    UnusableRowError,
    named_photo,
    read_text,
    usable_boxes,
    usable_photo,
    usable_text,
)

REFS = {"RefCOCO": "refcoco/refs(unc).p", "RefCOCO+": "refcoco+/refs(unc).p", "RefCOCOg": "refcocog/refs(umd).p"}


class _PlainData(pickle.Unpickler):
    """Reads lists, dicts, strings and numbers. A pickle runs code only through the names that it imports."""

    def find_class(self, module: str, name: str) -> NoReturn:
        raise pickle.UnpicklingError(f"it asks to run {module}.{name}, which was refused")


def read_phrases(folder: Path, name: str, splits: Collection[str], only_photos: Collection[int] | None = None) -> Split:
    """Read some splits as one: a row per expression, with `photo`, `text`, true `boxes`, `target` and `object`.

    The true boxes are all of COCO's objects in the photo. With `only_photos` they are just the objects that
    these expressions refer to, so that a reduced copy and the publisher's files give the same experiment.
    """
    path = folder / REFS[name]
    problems: Counter[str] = Counter()
    try:
        with path.open("rb") as file:
            refs = [ref for ref in _PlainData(file, encoding="latin1").load() if ref["split"] in splits]
        if only_photos is not None:
            refs = [ref for ref in refs if ref["image_id"] in only_photos]
        coco = json.loads(read_text(path.with_name("instances.json")))
        rows = _rows(folder / "images" / "train2014", refs, coco, only_photos is not None, problems)
    except (pickle.UnpicklingError, OSError, EOFError, ValueError, TypeError, LookupError) as error:
        raise StudyError(f"{path.parent} does not hold {name} as published ({error}). Download it again.") from None
    return Split.of(f"{name} {'+'.join(splits)}", rows, problems)


def _rows(images: Path, refs: Any, coco: Any, referred_only: bool, problems: Counter[str]) -> list[dict[str, Any]]:
    wanted_photos, referred = {ref["image_id"] for ref in refs}, {ref["ann_id"] for ref in refs}
    photos = {image["id"]: image for image in coco["images"] if image["id"] in wanted_photos}
    objects: dict[int, dict[int, np.ndarray]] = defaultdict(dict)
    for thing in coco["annotations"]:
        if (image := photos.get(thing["image_id"])) and (thing["id"] in referred or not referred_only):
            x, y, width, height = thing["bbox"]
            for box in usable_boxes([x, y, x + width, y + height], image["width"], image["height"], problems):
                objects[image["id"]][thing["id"]] = box
    boxes = {number: np.unique(list(found.values()), axis=0) for number, found in objects.items()}
    rows = []
    for ref in refs:
        for sentence in ref["sentences"]:
            try:
                if (target := objects[ref["image_id"]].get(ref["ann_id"])) is None:
                    raise UnusableRowError("phrases with no box")
                usable_photo(photo := named_photo(images, photos[ref["image_id"]]["file_name"]))
                row = {"photo": photo, "boxes": boxes[ref["image_id"]], "text": usable_text(sentence["sent"])}
                rows.append(row | {"target": target, "object": ref["ann_id"], "part": ref["split"]})
            except UnusableRowError as cause:
                problems[str(cause)] += 1
    return rows
