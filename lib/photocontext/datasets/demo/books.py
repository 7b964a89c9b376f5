"""The demo world's illustrated books, written in Project Gutenberg's format."""

import json
import shutil
from collections.abc import Mapping, Sequence
from html import escape
from pathlib import Path

from photocontext.core.files import write_file
from photocontext.datasets.gutenberg import BOOKS, PHOTOS

UNSEEN_CHAPTERS = 12
PADDING = "Much more could be told of all this, and some of it will be, in the pages that come after."


def write_books(folder: Path, chapters: Mapping[Path, Sequence[Mapping[str, str]]]) -> None:
    """Write two books, with a chapter for each photo and in it a figure for each post. One book is only tested on."""
    pages: dict[str, list[str]] = {"unseen": [], "seen": []}
    listed: dict[str, list[str]] = {book: [] for book in pages}
    for number, (photo, posts) in enumerate(chapters.items()):
        book = "unseen" if number < UNSEEN_CHAPTERS else "seen"
        (folder / book).mkdir(parents=True, exist_ok=True)
        pages[book].append(f"<h2>Chapter {number}</h2>")
        for place, post in enumerate(posts):
            name = f"{number}-{place}.jpg"
            shutil.copyfile(photo, folder / book / name)
            listed[book].append(name)
            pages[book].append(f"<p>{escape(post['text'])} {PADDING}</p>")
            caption = post["caption"].replace("collection", "hoard")  # In a book, that word marks a photo's credit.
            pages[book].append(f'<div><img src="{name}"><p class="caption">{escape(caption)}</p></div>')
    for book, parts in pages.items():
        write_file(folder / book / "book.htm", "\n".join(['<meta charset="utf-8">', *parts]))
    rows = [f"demo\tdemo\t{book}/book.htm\t{int(book == 'unseen')}" for book in pages]
    write_file(folder / BOOKS, "\n".join(["repository\tcommit\tpage\tunseen", *rows]))
    write_file(folder / PHOTOS, json.dumps(listed))
