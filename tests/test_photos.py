import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image, ImageOps

from photocontext.core import large_photos, photos
from photocontext.core.errors import StudyError
from photocontext.core.photos import as_seen, open_reduced, photo_size, reduced_and_size

SAMPLES = Path(__file__).parent / "inputs/photos"
UPRIGHT = Image.open(SAMPLES / "upright.png").convert("RGB")
GREY = np.asarray(UPRIGHT.convert("L")).astype(int)
in_one_folder = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def distance(photo, truth):
    """The mean difference in levels, of two pictures that must have one size."""
    assert photo.size == truth.size
    return np.abs(np.asarray(photo, int) - np.asarray(truth.convert("RGB"))).mean()


def turned(orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return exif


@pytest.fixture
def all_are_large(monkeypatch):
    monkeypatch.setattr(photos, "_LARGE_PIXELS", 100)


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
    assert open_reduced(tmp_path / name).getpixel((4, 4)) == pytest.approx(expected, abs=2)


def test_exif_rotation_is_applied(tmp_path):
    stored, exif = np.zeros((16, 32, 3), np.uint8), Image.Exif()
    stored[:, :16], exif[0x0112] = 255, 6  # White on the left; a viewer turns it clockwise.
    Image.fromarray(stored).save(tmp_path / "turned.jpg", exif=exif)
    upright = open_reduced(tmp_path / "turned.jpg")
    assert upright.size == (16, 32)
    assert upright.getpixel((8, 4))[0] > 250 > 5 > upright.getpixel((8, 28))[0]


def test_missing_truncated_and_huge_photos_are_refused(make_photo, tmp_path, monkeypatch):
    with pytest.raises(StudyError, match="no photo at"):
        open_reduced(tmp_path / "absent.jpg")
    cut = make_photo("cut.jpg", (200, 200))
    cut.write_bytes(cut.read_bytes()[:3000])
    with pytest.raises(StudyError, match="cannot be read as a photo"):
        open_reduced(cut)
    monkeypatch.setattr(photos, "MAX_PIXELS", 100)
    with pytest.raises(StudyError, match="Scale it down"):
        open_reduced(make_photo("huge.jpg"))


@pytest.mark.parametrize("name", ["signed_gps_altitude.jpg", "web.avif", "phone.heic"])
def test_a_photo_opens_upright_whatever_its_name_says(tmp_path, name):
    (path := tmp_path / "served.jpg").write_bytes((SAMPLES / name).read_bytes())
    assert distance(open_reduced(path), UPRIGHT) < 6
    assert photo_size(path) == (128, 104)


@pytest.mark.parametrize("name", ["grey_float.tif", "grey_signed_16.tif", "grey_12_bits_in_16.png"])
def test_deep_grey_is_scaled_to_the_bits_in_use(name):
    assert distance(open_reduced(SAMPLES / name), UPRIGHT.convert("L")) < 0.5


@pytest.mark.parametrize(
    "stored",
    [
        *((GREY << shift).astype(np.uint16) for shift in (0, 2, 6, 8)),
        (GREY * 257 - 32768).astype(np.int32),
        (GREY << 23).astype(np.int32),
        GREY.astype(np.float32),
        (GREY / 127.5 - 1).astype(np.float32),
        np.where(GREY, GREY / 255, np.nan).astype(np.float32),
    ],
)
def test_grey_of_any_range_looks_the_same(stored):
    assert np.array_equal(np.asarray(as_seen(Image.fromarray(stored)))[..., 0], GREY)


@pytest.mark.parametrize("kind", ["jpg", "png", "tif", "webp", "avif", "heic"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_small_and_large_photos_are_turned_as_pillow_turns_them(tmp_path, request, kind, orientation):
    stored = UPRIGHT.copy()
    stored.info["exif"] = turned(orientation).tobytes()
    truth = ImageOps.exif_transpose(stored)
    UPRIGHT.save(
        path := tmp_path / f"turned.{kind}", exif=stored.info["exif"], **({} if kind == "tif" else {"quality": 95})
    )
    assert distance(as_seen(open_reduced(path)), truth) < 6
    assert photo_size(path) == truth.size
    request.getfixturevalue("all_are_large")
    with Image.open(path) as file:
        in_memory, size = reduced_and_size(file)
    assert size == photo_size(path) == photo_size(path, decode=True) == truth.size
    assert max(distance(each, truth.reduce(4)) for each in (open_reduced(path), in_memory)) < 8


@pytest.mark.parametrize(
    "name", ["1.png", "L.png", "LA.png", "P.png", "RGBA.png", "I;16.png", "F.tif", "CMYK.jpg", "RGB.bmp", "RGBA.webp"]
)
def test_a_large_photo_looks_as_a_small_one_does(tmp_path, all_are_large, name):
    mode = Path(name).stem
    photo = Image.fromarray(GREY.astype(np.uint16) * 16) if mode == "I;16" else UPRIGHT.convert(mode)
    if "A" in mode:
        photo.putalpha(Image.linear_gradient("L").resize(photo.size))
    photo.save(path := tmp_path / name)
    assert distance(open_reduced(path), as_seen(Image.open(path)).reduce(4)) < 5


@pytest.mark.parametrize("kind", ["jpg", "png", "tif", "webp"])
def test_a_large_photo_that_was_cut_short_is_refused(tmp_path, all_are_large, kind):
    UPRIGHT.save(path := tmp_path / f"cut.{kind}")
    path.write_bytes(path.read_bytes()[:-400])
    with pytest.raises(StudyError, match="cannot be read as a photo"):
        photo_size(path, decode=True)


@pytest.mark.parametrize(
    ("name", "how"), [("a.jpg", {"progressive": True}), ("a.webp", {"lossless": True}), ("a.bmp", {})]
)
def test_what_must_be_held_whole_has_a_lower_limit(tmp_path, monkeypatch, all_are_large, name, how):
    monkeypatch.setattr(large_photos, "_MAX_WHOLE_PIXELS", 1000)
    monkeypatch.setattr(large_photos, "_MAX_JPEG_SAMPLES", 1000)
    UPRIGHT.save(tmp_path / name, **how)
    with pytest.raises(StudyError, match="more than 1,000 pixels, too many for this kind"):
        open_reduced(tmp_path / name)
    for plain in ("b.jpg", "b.webp", "b.png", "b.tif"):
        UPRIGHT.save(tmp_path / plain)
        assert open_reduced(tmp_path / plain).size == (32, 26)


PEAK = """
import resource, sys, pathlib, concurrent.futures
from photocontext.core.photos import square_pixels
for name in sys.argv[1:]:
    list(concurrent.futures.ThreadPoolExecutor(2).map(square_pixels, [pathlib.Path(name)] * 2, [224] * 2))
    print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="Peak memory is counted otherwise elsewhere.")
def test_140_megapixels_cost_under_half_a_gigabyte(tmp_path):
    import pyvips

    large = pyvips.Image.black(14000, 10000, bands=4).copy(interpretation="srgb")
    large.pngsave(str(tmp_path / "large.png"), compression=1), large[:3].jpegsave(str(tmp_path / "large.jpg"))
    command = [sys.executable, "-c", PEAK, SAMPLES / "plain.jpg", tmp_path / "large.jpg", tmp_path / "large.png"]
    small, _, peak = map(float, subprocess.run(command, capture_output=True, check=True).stdout.split())
    assert peak - small < 0.5


@in_one_folder
@given(
    st.sampled_from([0x010F, 0x011A, 0x0128, 0x0132, 0x8769, 0x8825]),
    st.integers(0, 13),
    st.integers(0, 3),
    st.binary(min_size=4, max_size=4),
)
def test_no_other_tag_keeps_a_photo_from_standing_upright(tmp_path, tag, kind, count, value):
    tags = struct.pack("<HHIHH", 0x0112, 3, 1, 6, 0) + struct.pack("<HHI4s", tag, kind, count, value)
    exif = b"Exif\0\0II*\0" + struct.pack("<IH", 8, 2) + tags + bytes(4)
    UPRIGHT.transpose(Image.Transpose.ROTATE_90).save(tmp_path / "odd.jpg", exif=exif, quality=95)
    assert distance(open_reduced(tmp_path / "odd.jpg"), UPRIGHT) < 6


@in_one_folder
@given(st.sampled_from(sorted(SAMPLES.glob("*.[!c]*"))), st.integers(0, 1000), st.binary(min_size=1, max_size=4))
def test_a_damaged_photo_opens_or_gets_a_message(tmp_path, sample, place, junk):
    content = bytearray(sample.read_bytes())
    content[place : place + len(junk)] = junk
    (tmp_path / "damaged").write_bytes(content)
    try:
        outcome = open_reduced(tmp_path / "damaged").mode
    except StudyError as error:
        outcome = str(error)
    assert outcome == "RGB" or outcome.startswith(str(tmp_path / "damaged"))
