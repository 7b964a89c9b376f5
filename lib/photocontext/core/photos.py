"""Opening a photo as a viewer shows it."""

import io
import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from photocontext.core.errors import StudyError

MAX_PIXELS = 150_000_000
MAX_BYTES = 500_000_000

# Pillow warns of odd metadata and of large photos. This is set once, since photos are opened in several threads.
warnings.filterwarnings("ignore", module=r"PIL\.")


def open_photo(path: Path) -> Image.Image:
    """Return the photo in a file, `as_seen`."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise StudyError(f"{path} is larger than {MAX_BYTES // 10**6} MB. Save it again as JPEG.")
        with Image.open(path) as file:
            return as_seen(file)
    except FileNotFoundError:
        raise StudyError(f"There is no photo at {path}. Check the path.") from None
    except Image.DecompressionBombError:
        raise StudyError(f"{path} has more than {MAX_PIXELS:,} pixels. Scale it down first.") from None
    except (OSError, ValueError, SyntaxError) as error:
        raise StudyError(f"{path} cannot be read as a photo ({error}). Save it again as JPEG or PNG.") from None


def as_seen(photo: Image.Image) -> Image.Image:
    """Return a copy that is upright and in RGB, with white behind anything transparent."""
    if photo.width * photo.height > MAX_PIXELS:
        name = getattr(photo, "filename", "") or "The photo"
        raise StudyError(f"{name} has more than {MAX_PIXELS:,} pixels. Scale it down first.")
    photo = ImageOps.exif_transpose(photo)
    if photo.mode.startswith("I;16"):  # Pillow's own conversion clips 16-bit grey to white.
        photo = Image.fromarray((np.asarray(photo) >> 8).astype(np.uint8))
    if photo.has_transparency_data:
        photo = Image.alpha_composite(Image.new("RGBA", photo.size, "white"), photo.convert("RGBA"))
    return photo.convert("RGB")


def small_jpeg(path: Path, side: int = 800) -> bytes:
    """Return the photo upright, no larger than `side` and without its metadata, to be shown to people."""
    photo, jpeg = open_photo(path), io.BytesIO()
    photo.thumbnail((side, side))
    photo.info.clear()
    photo.save(jpeg, "JPEG", quality=85)
    return jpeg.getvalue()


def square_pixels(path: Path, size: int) -> np.ndarray:
    """Return the photo squashed to a square, (3, size, size) uint8. Boxes in fractions stay valid."""
    return np.array(open_photo(path).resize((size, size), Image.Resampling.BICUBIC)).transpose(2, 0, 1)


def shaped_pixels(path: Path, size: int) -> np.ndarray:
    """Return the photo in its own shape, with its shorter side at `size` and its longer at most 5/3 of that."""
    photo = open_photo(path)
    scale = min(size / min(photo.size), size * 5 / 3 / max(photo.size))
    width, height = (max(round(side * scale), 1) for side in photo.size)
    return np.array(photo.resize((width, height), Image.Resampling.BILINEAR)).transpose(2, 0, 1)
