"""Which datasets exist, how to tell that one is present, and where to get it."""

from dataclasses import dataclass
from pathlib import Path

COSMOS_FORM = "Request it with the form linked from https://github.com/shivangi-aneja/COSMOS"
REDDIT = "https://github.com/Sreyasi/contextual_captions"
REDDIT_TEXT = ("reddit/data/without_NE/val_8000.json", "reddit/data/without_NE/test_8000.json")
REDDIT_SAMPLE = "reddit/data/test_small.json"
REFER = "https://web.archive.org/web/20220413011718/https://bvisionweb1.cs.unc.edu/licheng/referit/data"


@dataclass(frozen=True)
class Source:
    """A dataset, by the files that it puts under the data folder."""

    title: str
    files: tuple[str, ...]
    how_to_get: str

    def missing(self, root: Path) -> list[str]:
        """Return the files that are not there."""
        return [name for name in self.files if not (root / name).exists()]

    def advice(self, root: Path) -> str:
        """Say what is missing and how to get it."""
        return f"{self.title} is missing: {root} has no {', '.join(self.missing(root))}. {self.how_to_get}."


def _refcoco(title: str, folder: str, refs: str) -> Source:
    files = (f"refcoco/{folder}/{refs}", f"refcoco/{folder}/instances.json", "refcoco/images/train2014")
    photos = "http://images.cocodataset.org/zips/train2014.zip"
    return Source(title, files, f"Unpack {REFER}/{folder}.zip into refcoco/, and {photos} into refcoco/images/")


SOURCES = {
    "cosmos-test": Source(
        "COSMOS's test split",
        ("cosmos/annotations/test_data.json", "cosmos/test"),
        f"{COSMOS_FORM} and unpack it into cosmos/",
    ),
    "cosmos-train": Source(
        "COSMOS's training data",
        ("cosmos/annotations/train_data.json", "cosmos/annotations/val_data.json"),
        f"{COSMOS_FORM} and unpack it into cosmos/",
    ),
    "flickr8k": Source(
        "Flickr8k",
        (
            "flickr8k/Flicker8k_Dataset",
            "flickr8k/Flickr8k.token.txt",
            *(f"flickr8k/Flickr_8k.{split}Images.txt" for split in ("train", "dev", "test")),
        ),
        "Unpack Flickr8k_Dataset.zip and Flickr8k_text.zip from "
        "https://github.com/jbrownlee/Datasets/releases/tag/Flickr8k into flickr8k/",
    ),
    "entities": Source(
        "Flickr30k Entities",
        ("flickr30k_entities/annotations.zip",),
        "Save annotations.zip from https://github.com/BryanPlummer/flickr30k_entities in flickr30k_entities/",
    ),
    "refcoco": _refcoco("RefCOCO", "refcoco", "refs(unc).p"),
    "refcoco+": _refcoco("RefCOCO+", "refcoco+", "refs(unc).p"),
    "refcocog": _refcoco("RefCOCOg", "refcocog", "refs(umd).p"),
    "reddit-text": Source("Reddit's -NE val and test files", REDDIT_TEXT, f"Copy data/ from {REDDIT} into reddit/"),
    "reddit-sample": Source(
        "Reddit's sample with features",
        (REDDIT_SAMPLE, "reddit/image_feats"),
        f"Copy data/ and image_feats/ from {REDDIT} into reddit/",
    ),
    "reddit": Source(
        "Reddit's posts with their photos",
        ("reddit/data", "reddit/images"),
        f"Copy data/ from {REDDIT} into reddit/, and put the photos of data/image_urls.txt, or their .npy features, "
        "in reddit/images/",
    ),
}
