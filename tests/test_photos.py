import numpy as np
import pytest
from PIL import Image

from photocontext.core import photos
from photocontext.core.errors import StudyError
from photocontext.core.photos import open_photo


@pytest.mark.parametrize(
    ("mode", "colour", "name", "expected"),
    [
        ("L", 100, "grey.png", (100, 100, 100)),
        ("I;16", 100 * 256, "deep.png", (100, 100, 100)),
        ("CMYK", (0, 255, 255, 0), "print.jpg", (255, 0, 0)),
        ("RGBA", (0, 0, 0, 0), "clear.png", (255, 255, 255)),
        ("LA", (0, 255), "opaque.png", (0, 0, 0)),
    ],
)
def test_every_mode_opens_as_a_viewer_shows_it(tmp_path, mode, colour, name, expected):
    Image.new(mode, (8, 8), colour).save(tmp_path / name)
    assert open_photo(tmp_path / name).getpixel((4, 4)) == pytest.approx(expected, abs=2)


def test_exif_rotation_is_applied(tmp_path):
    stored, exif = np.zeros((16, 32, 3), np.uint8), Image.Exif()
    stored[:, :16], exif[0x0112] = 255, 6  # White on the left; a viewer turns it clockwise.
    Image.fromarray(stored).save(tmp_path / "turned.jpg", exif=exif)
    upright = open_photo(tmp_path / "turned.jpg")
    assert upright.size == (16, 32)
    assert upright.getpixel((8, 4))[0] > 250 > 5 > upright.getpixel((8, 28))[0]


def test_missing_truncated_and_huge_photos_are_refused(make_photo, tmp_path, monkeypatch):
    with pytest.raises(StudyError, match="no photo at"):
        open_photo(tmp_path / "absent.jpg")
    cut = make_photo("cut.jpg", (200, 200))
    cut.write_bytes(cut.read_bytes()[:3000])
    with pytest.raises(StudyError, match="cannot be read as a photo"):
        open_photo(cut)
    monkeypatch.setattr(photos, "MAX_PIXELS", 100)
    with pytest.raises(StudyError, match="Scale it down"):
        open_photo(make_photo("huge.jpg"))
