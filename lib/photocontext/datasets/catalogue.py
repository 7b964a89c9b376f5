"""Which datasets exist, how to tell that one is present, where to get it and on what terms."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from photocontext.core.profiles import PROFILES, ROLES
from photocontext.datasets import gutenberg, reddit, triples, verite

COSMOS_FORM = "Request it with the form linked from https://github.com/shivangi-aneja/COSMOS"
COSMOS_LAYOUT = "  cosmos/annotations/{train,val,test}_data.json\n  cosmos/{train,val,test}/PHOTO"
_COSMOS = f"{COSMOS_FORM} and unpack it into cosmos/"
_COSMOS_TRAINING = ("cosmos/annotations/train_data.json", "cosmos/annotations/val_data.json")
_ENTITIES = "https://github.com/BryanPlummer/flickr30k_entities"
_VERITE = "https://github.com/stevejpapad/image-text-verification"
_CONCADIA, _SAYLOR = "https://github.com/elisakreiss/concadia", "https://github.com/saylordotorg"
_EXPERIMENT = "human_subject_experiment/preregistered_experiment"
BOOKS = {  # with the commit of each that was read
    "text_american-government-and-politics-in-the-information-age": "7ede1cdd",
    "text_introduction-to-psychology": "6ba3951e",
    "text_organizational-behavior-v1.1": "5893a115",
    "text_principles-of-management-v1.1": "f83da750",
    "text_social-problems-continuity-and-change": "9ac61ceb",
    "text_sociology-understanding-and-changing-the-social-world-comprehensive-edition": "651d441c",
    "text_world-regional-geography-people-places-and-globalization": "6aaa87dc",
}
FLICKR8K = "https://github.com/jbrownlee/Datasets/releases/download/Flickr8k"
REDDIT = "https://github.com/Sreyasi/contextual_captions"
REDDIT_PHOTOS = "http://people.mpi-inf.mpg.de/~sreyasi/contextual_captions/reddit/images"
REDDIT_TEXT = ("reddit/data/without_NE/val_8000.json", "reddit/data/without_NE/test_8000.json")
REDDIT_SAMPLE = f"reddit/data/{reddit.SAMPLE_POSTS}"
REFER = "https://web.archive.org/web/20220413011718/https://bvisionweb1.cs.unc.edu/licheng/referit/data"

ON_REQUEST = "its authors', which come with their form"
RESEARCH = "non-commercial research and education only"
UNSTATED = "none are stated, and the posts are unfiltered text by Reddit's users"
TABLES = (".csv", ".tsv", ".xlsx")


class Archive(NamedTuple):
    """A zip that `gives` a path when it, or its folder `inside`, is unpacked `into` a folder. Or it stays whole."""

    url: str
    gives: str
    into: str | None = None
    inside: str = ""


def is_there(path: Path) -> bool:
    """Say whether a path is a file, or a folder with something in it that is not hidden."""
    return path.is_file() or any(path.glob("[!.]*"))


def saved_as(path: Path) -> Path:
    """Return a COSMOS annotation file or, in its absence, the same saved as a table."""
    others = [path.with_suffix(suffix) for suffix in TABLES if path.name.endswith("_data.json")]
    return next((each for each in (path, *others) if each.exists()), path)


@dataclass(frozen=True)
class Source:
    """A dataset, by the files that it puts under the data folder."""

    title: str
    files: tuple[str, ...]
    how_to_get: str
    terms: str = ON_REQUEST
    archives: tuple[Archive, ...] = ()
    one_of: tuple[str, ...] = ()  # Files or folders of which it needs any one.

    def missing(self, root: Path) -> list[str]:
        """Return the files that are not there."""
        absent = [name for name in self.files if not is_there(saved_as(root / name))]
        if self.one_of and not any((root / name).exists() for name in self.one_of):
            absent.append(" or ".join(self.one_of))
        return absent

    def advice(self, root: Path) -> str:
        """Say what is missing and how to get it."""
        return f"{self.title} is missing: {root} has no {', '.join(self.missing(root))}. {self.how_to_get}."


class _RedditCorpus(Source):
    def missing(self, root: Path) -> list[str]:
        """Look inside the folders too, since neither an empty one nor the authors' sample is the corpus."""
        if absent := super().missing(root):
            return absent
        if not reddit.corpus_images(root / "reddit"):
            return [f"{' or '.join(self.one_of)} with photos, or with features beyond the sample's"]
        has_posts = any(path.name != reddit.SAMPLE_POSTS for path in reddit.post_files(root / "reddit"))
        return [] if has_posts else ["reddit/data with posts beyond the sample's"]


class _Books(Source):
    def missing(self, root: Path) -> list[str]:
        """Want all of our books, unless the folder holds only others."""
        books = [each.gives for each in self.archives]
        if any((root / book).exists() for book in books):
            return [book for book in books if not is_there(root / book)]
        return super().missing(root)


def _refcoco(title: str, folder: str, refs: str) -> Source:
    files = (f"refcoco/{folder}/{refs}", f"refcoco/{folder}/instances.json", "refcoco/images/train2014")
    photos = "http://images.cocodataset.org/zips/train2014.zip"
    how = f"Unpack {REFER}/{folder}.zip into refcoco/, and {photos} into refcoco/images/"
    raw = REFER.replace("/https://", "id_/https://")  # The file itself, without the archive's frame around it.
    archives = Archive(f"{raw}/{folder}.zip", files[0], "refcoco"), Archive(photos, files[2], "refcoco/images")
    return Source(title, files, how, "COCO's and Flickr's, at https://cocodataset.org/#termsofuse", archives)


def _book(book: gutenberg.Book) -> Archive:
    folder = f"gutenberg/{book.folder}"
    return Archive(
        f"https://github.com/{book.repository}/archive/{book.commit}.zip", folder, folder, f"*/{book.folder}"
    )


def _reddit(title: str, files: tuple[str, ...], how: str, one_of: tuple[str, ...] = ()) -> Source:
    release = f"{REDDIT}/archive/40f631b5.zip"
    archives = [Archive(release, files[0], "reddit/data", "*/data")]
    archives += [Archive(release, name, name, "*/image_feats") for name in files if name.endswith("image_feats")]
    return (_RedditCorpus if one_of else Source)(title, files, how, UNSTATED, tuple(archives), one_of)


SOURCES = {
    "cosmos-test": Source("COSMOS's test split", ("cosmos/annotations/test_data.json", "cosmos/test"), _COSMOS),
    "cosmos-train": Source("COSMOS's training data", _COSMOS_TRAINING, _COSMOS),
    "flickr8k": Source(
        "Flickr8k",
        (
            "flickr8k/Flicker8k_Dataset",
            "flickr8k/Flickr8k.token.txt",
            *(f"flickr8k/Flickr_8k.{split}Images.txt" for split in ("train", "dev", "test")),
        ),
        "Unpack Flickr8k_Dataset.zip and Flickr8k_text.zip from "
        "https://github.com/jbrownlee/Datasets/releases/tag/Flickr8k into flickr8k/",
        RESEARCH,
        (
            Archive(f"{FLICKR8K}/Flickr8k_text.zip", "flickr8k/Flickr8k.token.txt", "flickr8k"),
            Archive(f"{FLICKR8K}/Flickr8k_Dataset.zip", "flickr8k/Flicker8k_Dataset", "flickr8k"),
        ),
    ),
    "entities": Source(
        "Flickr30k Entities",
        ("flickr30k_entities/annotations.zip",),
        f"Save annotations.zip from {_ENTITIES} in flickr30k_entities/",
        RESEARCH,
        (Archive(f"{_ENTITIES}/raw/master/annotations.zip", "flickr30k_entities/annotations.zip"),),
    ),
    "refcoco": _refcoco("RefCOCO", "refcoco", "refs(unc).p"),
    "refcoco+": _refcoco("RefCOCO+", "refcoco+", "refs(unc).p"),
    "refcocog": _refcoco("RefCOCOg", "refcocog", "refs(umd).p"),
    "verite": Source(
        "VERITE's captions and vectors",
        tuple(f"verite/{name}" for name in verite.FILES),
        f"Copy these files from VERITE/ in {_VERITE} into verite/",
        "Apache-2.0, for research only",
        tuple(Archive(f"{_VERITE}/raw/74adfa1c/VERITE/{name}", f"verite/{name}") for name in verite.FILES),
    ),
    "concadia": Source(
        "Concadia",
        (),
        f"Copy trial_info/ and images/ from {_EXPERIMENT}/ in {_CONCADIA} into concadia/. "
        "For all of it, put wiki_split.json and resized/ there, from the links in its README",
        "none are stated for the set; Wikipedia's text is CC BY-SA, and each photo has its own",
        (Archive(f"{_CONCADIA}/archive/e39ce2df.zip", "concadia/trial_info", "concadia", f"*/{_EXPERIMENT}"),),
        (f"concadia/{triples.CONCADIA_SAMPLE[0]}", f"concadia/{triples.CONCADIA_FULL[0]}"),
    ),
    "saylor": _Books(
        "Saylor Academy's textbooks",
        ("saylor",),
        f"Put each book's repository from {_SAYLOR} into saylor/",
        "CC BY-NC-SA 3.0, and the photos carry their own credits",
        tuple(Archive(f"{_SAYLOR}/{b}/archive/{at}.zip", f"saylor/{b}", f"saylor/{b}", "*") for b, at in BOOKS.items()),
    ),
    "gutenberg": _Books(
        "Project Gutenberg's illustrated books",
        ("gutenberg",),
        "Put each book's folder, such as 18333-h, from its repository at https://github.com/GITenberg into gutenberg/",
        'each is marked "Public domain in the USA"; other countries\' laws and credited photos were not checked',
        tuple(map(_book, gutenberg.books())),
    ),
    "reddit-text": _reddit("Reddit's -NE val and test files", REDDIT_TEXT, f"Copy data/ from {REDDIT} into reddit/"),
    "reddit-sample": _reddit(
        "Reddit's sample with features",
        (REDDIT_SAMPLE, "reddit/image_feats"),
        f"Copy data/ and image_feats/ from {REDDIT} into reddit/",
    ),
    "reddit": _reddit(
        "Reddit's posts with their photos",
        ("reddit/data",),
        f"Copy data/ from {REDDIT} into reddit/, and put the photos, or their .npy features, in reddit/images/",
        ("reddit/images", "reddit/image_feats"),
    ),
}


def list_sources(root: Path, say: Callable[[str], None] = print) -> None:
    """Say which datasets are present, which are missing and how to get them."""
    say(f"Datasets in {root} (the demo profile needs none):")
    for name, source in SOURCES.items():
        users = [p.name for p in PROFILES.values() if not p.is_demo and any(name in p.sources(r) for r in ROLES)]
        missing = source.missing(root)
        say(f"{'missing' if missing else 'present'}  {source.title} (for {' and '.join(users)})")
        if missing:
            say(f"         Lacks {', '.join(missing)}\n         {source.how_to_get}")
            if source.archives:
                say(f"         Or: photocontext data --download {name}")
