"""The decoder of infer.ray, which shares with `classify` all that OpenCV does not do."""

import io

import numpy as np
import pytest
from PIL import Image

import infer
from infer._pictures import decode


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP"])
def test_a_picture_is_turned_once(kind):
    stored = np.zeros((16, 32), np.uint8)
    stored[:8, :16] = 255
    exif = Image.Exif()
    exif[274] = 6
    file = io.BytesIO()
    Image.fromarray(stored).save(file, kind, exif=exif, lossless=True)
    assert np.array_equal(decode(file.getvalue())[..., 0] > 127, np.rot90(stored, -1) > 127)


def test_ten_bits_are_scaled():
    assert decode(b"P5 2 1 1023 \x02\x00\x03\xff")[0, :, 0].tolist() == [128, 255]


def test_a_format_that_cannot_be_read_is_named():
    with pytest.raises(infer.Error, match="this is a PDF file"):
        decode(b"%PDF-1.7")
