"""Which caption on a page belongs to which picture."""

import re
from collections import defaultdict
from collections.abc import Iterator
from copy import copy
from itertools import takewhile

from bs4 import BeautifulSoup, Tag

_NAMED_CAPTION = re.compile(r"(?<!has-)(?<!no-)(?<!with-)(?<!toggle-)(?<!hide-)caption(?!ed|s)|cutline|gallerytext")
_NAMED_FURNITURE = re.compile(r"logo|avatar|icon|emoji|author|byline|advert|sponsor|teaser|promo|related")
_OTHER_MEDIA = "video, audio, iframe, pre, table"
_BLOCKS = ["br", "p", "div", "li", "h1", "h2", "h3", "h4"]
_WHOLE = {"[document]", "html", "body", "main", "article"}
_MAX_AROUND = 500  # characters of buttons, titles and credits in a box that is about a picture and nothing else
_MAX_BETWEEN = 60  # the same, between a picture and its caption in the run of an article


def names(element: Tag) -> str:
    """Return what a page's markup calls an element."""
    return " ".join(str(element.get(name, "")) for name in ("class", "id", "itemprop", "data-testid")).lower()


def is_caption(element: Tag) -> bool:
    """Say whether an element is marked as a caption, as publishing systems and schema.org do it."""
    if element.name in {"figcaption", "caption"} or _NAMED_CAPTION.search(names(element)):
        return True
    item = element.find_parent(itemtype=True) if element.get("itemprop") == "description" else None
    return bool(item and "ImageObject" in str(item["itemtype"]))


def is_furniture(image: Tag) -> bool:
    """Say whether a picture with no caption is a part of the site, or a teaser among links, and not of the article."""
    near = list(takewhile(lambda each: each.name not in _WHOLE, [image, *image.parents][:4]))
    box = next((each for each in near if _length(each)), None)
    return (
        any(_NAMED_FURNITURE.search(names(each)) for each in near)
        or bool(box and (box.name == "a" or _length(*box.find_all("a")) > _length(box) / 2))
        or bool(_leads_away(image) or image.css.closest("nav, aside, footer, [role=banner], [role=navigation]"))
    )


def captioned(document: BeautifulSoup) -> list[tuple[Tag, Tag | None]]:
    """Return each image with the element that is its caption, if it has one."""
    images = _images(document)
    held: defaultdict[int, list[Tag]] = defaultdict(list)  # Elements go by id, as those that look alike are equal.
    for image in filter(_is_picture, images):
        for element in (image, *image.parents):
            held[id(element)].append(image)

    # A caption's frame is the nearest element around it that holds a picture.
    frames: dict[int, tuple[Tag, list[tuple[Tag, Tag]]]] = {}
    for caption in _captions(document, held):
        branch = caption
        while branch.parent and id(branch.parent) not in held and branch.name != "figure":
            branch = branch.parent
        if branch.parent and not _is_other_media(branch, caption):
            frames.setdefault(id(branch.parent), (branch.parent, []))[1].append((caption, branch))
    found: dict[int, Tag] = {}
    for frame, captions in sorted(frames.values(), key=lambda each: -len(list(each[0].parents))):
        pictures = [each for each in held[id(frame)] if id(each) not in found]
        for picture, caption in _matched(frame, pictures, captions, held):
            found.setdefault(id(picture), caption)

    by_id = {str(each["id"]): each for each in document.find_all(id=True) if id(each) not in held}
    return [(image, found.get(id(image)) or by_id.get(str(image.get("aria-describedby")))) for image in images]


def lines_of(caption: Tag) -> list[str]:
    """Return a caption's text, line by line as a browser would break it."""
    caption = copy(caption)
    for block in caption.find_all(_BLOCKS):
        block.insert_before("\0")
        block.insert_after("\0")
    return [" ".join(line.split()) for line in caption.get_text().split("\0") if line.strip()]


def _images(document: BeautifulSoup) -> list[Tag]:
    """Return each image once. The copy that a page keeps for browsers without scripts becomes one more address."""
    for spare in document.select("noscript > img"):
        beside = spare.parent and (spare.parent.find_previous_sibling(), spare.parent.find_next_sibling())
        if twin := next((each for each in beside or () if each and each.name == "img"), None):
            twin["data-noscript-src"] = str(spare.extract().get("src", ""))
    return [each for each in document.find_all(["img", "amp-img"]) if not each.img]


def _is_picture(image: Tag) -> bool:
    is_icon = re.search("emoji|avatar|logo", names(image)) or re.fullmatch("[1-4][0-9]", str(image.get("width")))
    return not is_icon and not image.find_parent("figcaption")


def _captions(document: BeautifulSoup, held: dict[int, list[Tag]]) -> Iterator[Tag]:
    """Yield the outermost captions that hold no picture. One that links to another page by its title is a teaser."""
    inside: set[int] = set()
    for element in document.find_all(True):
        if id(element.parent) in inside:
            inside.add(id(element))
        elif id(element) not in held and is_caption(element) and _length(element):
            inside.add(id(element))
            if not (_leads_away(element) or element.select_one(":is(h1, h2, h3, h4) a, a :is(h1, h2, h3, h4)")):
                yield element


def _leads_away(element: Tag) -> bool:
    """Say whether an element is in a link to another page, and not to a larger copy of a photo."""
    link = element.find_parent("a", href=True)
    return bool(link and not re.search(r"^#|^javascript:|\.(jpe?g|png|gif|webp|avif)\b", str(link["href"]), re.I))


def _is_other_media(branch: Tag, caption: Tag) -> bool:
    """Say whether the part of a frame that holds a caption is a video, a table or a passage of its own."""
    if branch is caption:
        return False
    is_marked = branch.name in {"figure", "table"} or "video" in names(branch) or branch.select_one(_OTHER_MEDIA)
    return bool(is_marked) or _length(branch) - _length(*branch.find_all(is_caption)) > _MAX_AROUND


def _matched(
    frame: Tag, pictures: list[Tag], captions: list[tuple[Tag, Tag]], held: dict[int, list[Tag]]
) -> Iterator[tuple[Tag, Tag]]:
    """Yield a frame's pictures with their captions: in order if it holds little else, or each under its picture."""
    texts = [caption for caption, _ in captions]
    is_box = frame.name == "figure" or (
        frame.name not in _WHOLE
        and _length(frame) - _length(*texts) <= _MAX_AROUND
        and not frame.select_one(_OTHER_MEDIA)
    )
    if is_box and len(pictures) == len(texts):
        yield from zip(pictures, texts, strict=True)
    elif frame.name == "figure" and len(texts) == 1:
        yield from ((picture, texts[0]) for picture in pictures)
    else:
        for caption, branch in captions:
            yield from ((picture, caption) for picture in _just_before(branch, held))


def _just_before(branch: Tag, held: dict[int, list[Tag]]) -> list[Tag]:
    between = 0
    for each in branch.previous_siblings:
        between += len(each.get_text(strip=True))
        is_media = isinstance(each, Tag) and (each.css.match(_OTHER_MEDIA) or each.select_one(_OTHER_MEDIA))
        if between > _MAX_BETWEEN or is_media:
            break
        if id(each) in held:
            return held[id(each)]
    return []


def _length(*elements: Tag) -> int:
    return sum(len(each.get_text(strip=True)) for each in elements)
