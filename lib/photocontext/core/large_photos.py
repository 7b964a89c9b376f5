"""Decoding a very large photo at a fraction of its size, where its format allows without ever holding all of it."""

from pathlib import Path
from typing import Any

from PIL import Image

from photocontext.core.errors import StudyError

_MAX_WHOLE_PIXELS = 52_000_000  # of a photo that must be held whole. It lets in a phone's 50 megapixels.
_MAX_JPEG_SAMPLES = 215_000_000  # of two bytes each
_JPEGS = {"JPEG", "MPO"}


def shrink(photo: Image.Image) -> Image.Image:
    """Return a photo that is held whole at a quarter of its width and height, or past 100 megapixels an eighth."""
    # To average pixels with transparency, Pillow would first copy them all.
    return photo.resize(_shrunk_size(photo), Image.Resampling["NEAREST" if photo.has_transparency_data else "BOX"])


def decode_shrunk(file: Any) -> Image.Image:
    """Return an open file's pixels as they are stored, at about the size that `shrink` gives."""
    if file.width * file.height > _MAX_WHOLE_PIXELS and _is_held_whole(file):
        limit = f"more than {_MAX_WHOLE_PIXELS:,} pixels, too many for this kind of {file.format}"
        raise StudyError(f"{file.filename} has {limit}. Scale it down, or save it as a JPEG that is not progressive.")
    if file.format in _JPEGS:
        file.draft(None, _shrunk_size(file))
        return file.copy()
    return _by_vips(file) if _suits_vips(file) else shrink(file)


def _step(photo: Image.Image) -> int:
    return min(8 if photo.width * photo.height > 10**8 else 4, *photo.size)


def _shrunk_size(photo: Image.Image) -> tuple[int, int]:
    return photo.width // _step(photo), photo.height // _step(photo)


def _suits_vips(file: Image.Image) -> bool:
    return file.format in {"PNG", "TIFF", "WEBP"} and max(file.size) < 2**16  # It holds some hundreds of rows.


def _is_held_whole(file: Any) -> bool:
    if file.format in _JPEGS:  # A progressive one is held as samples, of which its colour may have fewer.
        samples = [across * down for _, across, down, _ in file.layer]
        return "progressive" in file.info and file.width * file.height * sum(samples) / max(samples) > _MAX_JPEG_SAMPLES
    if file.format == "WEBP":
        with Path(file.filename).open("rb") as stream:
            return file.mode != "RGB" or file.is_animated or b"VP8 " not in stream.read(2**16)  # The lossy kind's mark.
    return "interlace" in file.info or not _suits_vips(file)


def _by_vips(file: Any) -> Image.Image:
    import pyvips

    pyvips.cache_set_max(0)  # It would keep the file open, and its buffers.
    pyvips.concurrency_set(1)  # Each thread has buffers of its own.
    step, source = _step(file), pyvips.Source.new_from_file(str(file.filename))
    scaling = {"scale": 1 / step} if file.format == "WEBP" else {}
    image = pyvips.Image.new_from_source(source, "", access="sequential", fail_on="error", **scaling)
    if image.bands > 1:  # Grey keeps its depth, to be scaled as a small photo's is.
        image = image.colourspace("srgb")
    if image.hasalpha():
        image = image.flatten(background=255)
    return Image.fromarray((image if scaling else image.shrink(step, step)).numpy())
