import io
import struct
import threading
import zlib

import numpy as np
import pytest
from PIL import Image

from shelfsight.core.errors import InputError
from shelfsight.vision import photos
from shelfsight.vision.photos import find_photos, read_header, read_photo

TO_STORED = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


@pytest.fixture
def picture():
    x, y = np.meshgrid(np.linspace(0, 255, 96), np.linspace(0, 255, 64))
    return Image.fromarray(np.dstack([x, y, 255 - x]).astype(np.uint8))


def jpeg_bytes(picture):
    picture.save(buffer := io.BytesIO(), "JPEG", quality=95)
    return buffer.getvalue()


def difference(pixels, picture):
    return np.abs(pixels.astype(int) - np.asarray(picture)).mean()


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_is_read_upright(tmp_path, picture, orientation, suffix):
    exif = Image.Exif()
    exif[0x0112] = orientation
    stored = picture.transpose(TO_STORED[orientation]) if orientation > 1 else picture
    stored.save(path := tmp_path / f"a.{suffix}", exif=exif)

    assert difference(read_photo(path), picture) < 3
    assert read_header(path) == ((96, 64), orientation)


@pytest.mark.parametrize(
    ("name", "mode", "options"),
    [
        ("cmyk.jpg", "CMYK", {}),
        ("palette.png", "P", {}),
        ("progressive.JPEG", "RGB", {"progressive": True}),
        ("a.webp", "RGB", {}),
        ("png.jpg", "RGB", {"format": "PNG"}),
        ("полка 货架 & Bob's.jpg", "RGB", {}),
    ],
)
def test_ordinary_files_give_the_same_picture(tmp_path, picture, name, mode, options):
    picture.convert(mode, palette=Image.Palette.ADAPTIVE).save(tmp_path / name, **options)

    (found,) = find_photos(tmp_path)

    assert difference(read_photo(found), picture) < 5


@pytest.mark.parametrize(("dtype", "gain"), [(np.uint8, 1), (np.uint16, 257)])
def test_grey_is_rescaled_and_not_clipped(tmp_path, picture, dtype, gain):
    grey = picture.convert("L")
    Image.fromarray(np.asarray(grey).astype(dtype) * gain).save(path := tmp_path / "grey.png")

    assert difference(read_photo(path), grey.convert("RGB")) == 0


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda whole: whole[: len(whole) * 2 // 3], "cut short"),
        (lambda whole: whole[: len(whole) * 2 // 3].ljust(len(whole), b"\0"), "cut short"),
        (lambda whole: b"", "empty"),
        (lambda whole: b"<html>404 Not Found</html>", "not a JPEG"),
    ],
)
def test_a_broken_file_is_refused_by_name(tmp_path, picture, damage, cause):
    (path := tmp_path / "broken.jpg").write_bytes(damage(jpeg_bytes(picture)))

    with pytest.raises(InputError, match=rf"broken\.jpg: .*{cause}"):
        read_photo(path)


def test_a_file_being_uploaded_is_taken_once_complete(tmp_path, picture, monkeypatch):
    monkeypatch.setattr(photos, "_UPLOAD_QUIET_S", 5)
    whole = jpeg_bytes(picture)
    (path := tmp_path / "a.jpg").write_bytes(whole[:900])
    threading.Timer(0.2, path.write_bytes, [whole]).start()

    assert difference(read_photo(path), picture) < 3


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [11_000, 60_000])
def test_too_many_pixels_are_refused_from_the_header(tmp_path, side):
    header = b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0)
    png = b"\x89PNG\r\n\x1a\n\0\0\0\x0d" + header + struct.pack(">I", zlib.crc32(header)) + b"\0\0\0\0IDAT"
    (path := tmp_path / "huge.png").write_bytes(png)

    with pytest.raises(InputError, match="120 megapixels"):
        read_photo(path)


def test_too_many_bytes_are_refused(tmp_path):
    with (path := tmp_path / "huge.jpg").open("wb") as file:
        file.truncate(photos.MAX_BYTES + 1)

    with pytest.raises(InputError, match="256 MiB"):
        read_photo(path)


def test_clutter_and_link_loops_are_passed_over(tmp_path):
    for name in (".DS_Store", "Thumbs.db", "._a.jpg", "README.md", "__MACOSX/a.jpg", ".cache/a.jpg", "x/a.jpg"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "x/loop").symlink_to(tmp_path)

    assert find_photos(tmp_path) == [tmp_path / "x/a.jpg"]
