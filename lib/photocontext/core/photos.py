"""Opening a photo as a viewer shows it."""

import io
import warnings
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, features

from photocontext.core.errors import StudyError
from photocontext.core.large_photos import decode_shrunk, shrink

MAX_PIXELS = 150_000_000
MAX_BYTES = 500_000_000
_LARGE_PIXELS = 26_000_000
# One thread decodes every large photo. With a lock instead, each thread would keep the memory that it had freed.
_ONE_THREAD = ThreadPoolExecutor(1)
_NAMES = "FLIP_LEFT_RIGHT", "ROTATE_180", "FLIP_TOP_BOTTOM", "TRANSPOSE", "ROTATE_270", "TRANSVERSE", "ROTATE_90"
_TURNS = {orientation: Image.Transpose[name] for orientation, name in enumerate(_NAMES, 2)}

# Pillow warns of odd metadata and of large photos. This is set once, since photos are opened in several threads.
warnings.filterwarnings("ignore", module=r"PIL\.")
pillow_heif.register_heif_opener()
if not features.check("avif"):  # PyPI's Pillow reads it, and conda-forge's does not.
    Image.init()  # If this came later, it would displace the plugin.
    import pillow_avif  # noqa: F401


def open_reduced(path: Path) -> Image.Image:
    """Return the photo in a file, `as_seen`. Past 26 megapixels, it is shrunk as it is read, to save memory."""
    with _opened(path) as file:
        return _reduced(file)


def photo_size(path: Path, decode: bool = False) -> tuple[int, int]:
    """Return the full photo's upright size. Only `decode` makes sure that all of it can be read."""
    with _opened(path) as file:
        size = _upright_size(file)
        if decode:
            _reduced(file)
        return size


def reduced_and_size(photo: Image.Image) -> tuple[Image.Image, tuple[int, int]]:
    """Do for a PIL image what `open_reduced` and `photo_size` do for a file."""
    with _reading(photo):
        photo.load()
        return _seen(shrink(photo) if _is_large(photo) else photo, _orientation(photo)), _upright_size(photo)


def as_seen(photo: Image.Image) -> Image.Image:
    """Return a copy that is upright and in RGB, with white behind anything transparent."""
    with _reading(photo):
        photo.load()  # This turns a TIFF upright, and finds the tags at the end of a PNG.
        return _seen(photo, _orientation(photo))


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    with _blaming(path):
        if not path.is_file():
            raise FileNotFoundError
        if path.stat().st_size > MAX_BYTES:
            raise StudyError(f"{path} is larger than {MAX_BYTES // 10**6} MB. Save it again as JPEG.")
        with Image.open(path) as file, _reading(file):
            yield file


@contextmanager
def _reading(photo: Image.Image) -> Iterator[None]:
    with _blaming(getattr(photo, "filename", "") or "The photo"):
        if photo.width * photo.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        yield


@contextmanager
def _blaming(name: object) -> Iterator[None]:
    try:
        yield
    except StudyError:
        raise
    except FileNotFoundError:
        raise StudyError(f"There is no photo at {name}. Check the path.") from None
    except Image.DecompressionBombError:
        raise StudyError(f"{name} has more than {MAX_PIXELS:,} pixels. Scale it down first.") from None
    except Exception as error:  # A decoder that meets damage may raise anything.
        cause = " ".join(str(error).split()) or type(error).__name__
        raise StudyError(f"{name} cannot be read as a photo ({cause}). Save it again as JPEG or PNG.") from None


def _is_large(photo: Image.Image) -> bool:
    return photo.width * photo.height > _LARGE_PIXELS


def _reduced(file: Image.Image) -> Image.Image:
    def decode() -> Image.Image:
        with closing(file):  # This frees its pixels before the next photo's turn.
            return _seen(decode_shrunk(file), _orientation(file))

    return _ONE_THREAD.submit(decode).result() if _is_large(file) else as_seen(file)


def _orientation(photo: Image.Image) -> int:
    """Return EXIF's number for how the photo is stored. Tags that make no sense are passed over, as viewers do."""
    try:  # A PNG's own method would decode all of it.
        orientation = Image.Image.getexif(photo).get(ExifTags.Base.Orientation)
    except Exception:
        return 1
    return int(orientation) if orientation in _TURNS else 1


def _upright_size(photo: Image.Image) -> tuple[int, int]:
    if photo.format == "PNG" and not _is_large(photo):
        photo.load()  # Its tags may follow its pixels.
    sideways = _orientation(photo) > 4 and photo.format != "TIFF"  # Pillow gives a TIFF's size upright.
    return (photo.height, photo.width) if sideways else photo.size


def _seen(photo: Image.Image, orientation: int) -> Image.Image:
    if photo.mode[0] in "IF":  # Pillow's own conversion clips deep grey to 0 to 255.
        photo = Image.fromarray(_grey_bytes(np.asarray(photo)))
    if photo.has_transparency_data:
        photo = Image.alpha_composite(Image.new("RGBA", photo.size, "white"), photo.convert("RGBA"))
    photo = photo.convert("RGB")
    photo.info.clear()  # Its tags would turn it again, and may tell where it was taken.
    return photo.transpose(_TURNS[orientation]) if orientation in _TURNS else photo


def _grey_bytes(stored: np.ndarray) -> np.ndarray:
    """Scale grey from the least of the usual ranges that holds it, or else from its own darkest and lightest."""
    grey = np.nan_to_num(stored.astype(np.float32), copy=False, posinf=0, neginf=0)
    low, high = float(grey.min()), float(grey.max())
    depths = (8, 10, 12, 14, 16) if stored.dtype.kind == "u" else (8, 10, 12, 14, 15, 16)
    if low < 0 or high >= 2**16:
        grey = (grey - low) * (255 / (high - low or 1)) + 0.5
    elif stored.dtype.kind == "f" and high < 2:  # Sharpening can take it a little past 1.
        grey = grey * 255 + 0.5
    else:
        grey /= 2 ** next(bits - 8 for bits in depths if high < 2**bits)
    return np.asarray(grey.clip(0, 255), np.uint8)


def small_jpeg(path: Path, side: int = 800) -> bytes:
    """Return the photo upright, no larger than `side` and without its metadata, to be shown to people."""
    photo, jpeg = open_reduced(path), io.BytesIO()
    photo.thumbnail((side, side))
    photo.save(jpeg, "JPEG", quality=85)
    return jpeg.getvalue()


def square_pixels(path: Path, size: int) -> np.ndarray:
    """Return the photo squashed to a square, (3, size, size) uint8. Boxes in fractions stay valid."""
    return np.array(open_reduced(path).resize((size, size), Image.Resampling.BICUBIC)).transpose(2, 0, 1)


def shaped_pixels(path: Path, size: int) -> np.ndarray:
    """Return the photo in its own shape, with its shorter side at `size` and its longer at most 5/3 of that."""
    photo = open_reduced(path)
    scale = min(size / min(photo.size), size * 5 / 3 / max(photo.size))
    width, height = (max(round(side * scale), 1) for side in photo.size)
    return np.array(photo.resize((width, height), Image.Resampling.BILINEAR)).transpose(2, 0, 1)
