import gzip
import struct
import tracemalloc
import zlib
from dataclasses import replace

import numba
import numpy as np
import pytest
import wire
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from rgbd_face_landmarks.sources.compression import zstd
from rgbd_face_landmarks.sources.messages.decoding import decode_depth, decode_image
from rgbd_face_landmarks.sources.messages.rvl import _expand, decode_rvl

BGR = np.random.default_rng(0).integers(0, 256, (12, 17, 3), np.uint8)
MILLIMETRES = np.random.default_rng(1).integers(400, 4000, (12, 17)).astype(np.uint16) * (BGR[..., 0] > 60)
METRES = np.where(MILLIMETRES, MILLIMETRES / 1000, np.nan).astype(np.float32)
checked_expand = numba.njit(boundscheck=True)(_expand.py_func)
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=200)


@pytest.mark.parametrize("padding", [0, 1, 7])
@pytest.mark.parametrize("encoding", ["bgr8", "rgb8", "bgra8", "rgba8"])
def test_colour_comes_out_as_a_bgr_view(encoding, padding):
    message = wire.image(wire.encoded(BGR, encoding), encoding, padding=padding)
    assert np.array_equal(decode_image(message), BGR)
    assert np.shares_memory(decode_image(message), message.data)


@pytest.mark.parametrize("big_endian", [False, True])
@pytest.mark.parametrize("encoding", ["mono8", "8UC1", "mono16", "16UC1"])
def test_grey_in_either_byte_order(encoding, big_endian):
    grey = wire.encoded(BGR, encoding)
    decoded = decode_image(wire.image(grey, encoding, padding=3, big_endian=big_endian))
    assert decoded.dtype == grey.dtype and np.array_equal(decoded, grey)


@pytest.mark.parametrize("big_endian", [False, True])
def test_depth_keeps_its_unit_and_its_special_values(big_endian):
    metres = METRES.copy()
    metres[0, :2] = np.inf, -np.inf
    for depth, encoding in ((MILLIMETRES, "16UC1"), (metres, "32FC1")):
        decoded = decode_depth(wire.image(depth, encoding, padding=1, big_endian=big_endian))
        assert decoded.dtype == depth.dtype
        np.testing.assert_array_equal(decoded, depth)


@pytest.mark.parametrize("method", ["", "png", "rvl"])
def test_compressed_depth(method):
    assert np.array_equal(decode_depth(wire.compressed_depth(MILLIMETRES, method)), MILLIMETRES)
    np.testing.assert_allclose(decode_depth(wire.compressed_depth(METRES, method)), METRES, atol=0.002)


def test_compressed_colour_is_bgr_whatever_the_format_says():
    message = wire.compressed(wire.file_bytes(BGR, ".png"), "rgb8; png compressed bgr8")
    assert np.array_equal(decode_image(message), BGR)


@pytest.mark.parametrize("kind", ["tiff", "png"])
def test_kinect2_puts_16_bits_on_the_compressed_topic(kind):
    message = wire.compressed(wire.file_bytes(MILLIMETRES, f".{kind}"), f"16UC1; {kind} compressed")
    assert np.array_equal(decode_depth(message), MILLIMETRES)
    assert np.array_equal(decode_image(message), MILLIMETRES)


@pytest.mark.parametrize("bits", [8, 16])
@pytest.mark.parametrize("order", ["rggb", "bggr", "gbrg", "grbg"])
def test_a_bayer_mosaic_gives_its_colours(order, bits):
    color = {"b": 30, "g": 120, "r": 220}
    mosaic = np.tile(np.reshape([color[name] for name in order], (2, 2)), (4, 5)).astype(f"uint{bits}")
    encoding = f"bayer_{order}{bits}"
    as_png = wire.compressed(wire.file_bytes(mosaic, ".png"), f"{encoding}; png compressed ")
    for message in (wire.image(mosaic, encoding, padding=2, big_endian=bits == 16), as_png):
        assert (decode_image(message) == (30, 120, 220)).all()


Y, U, V = 81, 90, 240  # red, by BT.601


@pytest.mark.parametrize(
    ("encoding", "rows", "height"),
    [
        *((name, [[U, Y, V, Y] * 2] * 4, 4) for name in ("yuv422", "uyvy")),
        *((name, [[Y, U, Y, V] * 2] * 4, 4) for name in ("yuv422_yuy2", "yuyv", "YUYV")),
        ("nv12", [[Y] * 4] * 4 + [[U, V] * 2] * 2, 4),
        ("nv21", [[Y] * 4] * 4 + [[V, U] * 2] * 2, 6),
    ],
)
def test_yuv_gives_its_colours(encoding, rows, height):
    image = decode_image(replace(wire.image(np.uint8(rows), encoding), width=4, height=height))
    np.testing.assert_allclose(image, np.full((4, 4, 3), (0, 0, 255)), atol=2)


@pytest.mark.parametrize("pack", [gzip.compress, zlib.compress, zstd.compress])
def test_the_zstd_transport_whatever_is_inside(pack):
    assert np.array_equal(decode_image(wire.zstd(wire.image(BGR, "bgr8", padding=3), pack)), BGR)
    message = wire.zstd(wire.image(MILLIMETRES, "16UC1", big_endian=True), pack)
    assert np.array_equal(decode_depth(message), MILLIMETRES)
    for length in range(0, len(message.data) - 30, 7):
        with pytest.raises(ValueError):
            decode_depth(replace(message, data=message.data[:length]))


def test_rvl_against_words_worked_out_by_hand():
    # Nibbles 1 2 | A 1 | 3 | 1 0: one zero, two values (+5, -2), one zero.
    assert decode_rvl(struct.pack("<I", 0x12A13100), 4, 1).tolist() == [[0, 5, 3, 0]]


@seeded
@given(arrays(np.uint16, array_shapes(min_dims=2, max_dims=2, max_side=12)))
def test_rvl_round_trip(pixels):
    assert np.array_equal(decode_rvl(wire.rvl(pixels), *pixels.shape[::-1]), pixels)


@seeded
@given(st.binary(max_size=64), st.integers(1, 40))
def test_rvl_stays_in_bounds_on_any_bytes(data, count):
    ours, theirs = np.zeros(count, np.uint16), np.zeros(count, np.uint16)
    assert _expand(np.frombuffer(data, np.uint8), ours) == checked_expand(
        np.frombuffer(data, np.uint8), theirs
    )
    assert np.array_equal(ours, theirs)


@seeded
@given(
    st.sampled_from(["png", "rvl"]),
    st.booleans(),
    st.lists(st.tuples(st.integers(0, 999), st.integers(0, 255)), max_size=4),
    st.integers(0, 1500),
)
def test_damaged_compressed_depth_decodes_or_is_refused(method, floats, damage, length):
    message = wire.compressed_depth(METRES if floats else MILLIMETRES, method)
    data = message.data.copy()
    for index, value in damage:
        data[index % min(len(data), 40 if value % 2 else 999)] = value
    try:
        depth = decode_depth(replace(message, data=data[:length]))
    except ValueError as error:
        assert str(error)
    else:
        assert depth.ndim == 2 and depth.dtype in (np.uint16, np.float32)


@pytest.mark.parametrize(
    ("decode", "message", "cause"),
    [
        (decode_image, wire.image(BGR, "64FC3"), "encoding '64FC3'"),
        (decode_depth, wire.image(BGR, "rgb8"), "is this the depth topic"),
        (decode_image, replace(wire.image(BGR, "bgr8"), height=13), "do not hold a 17x13"),
        (decode_image, replace(wire.image(BGR, "bgr8"), step=17), "step of 17"),
        (decode_image, replace(wire.image(BGR, "bgr8"), width=0), "is 0x12"),
        (decode_image, wire.compressed(b"", "jpeg"), "not a PNG"),
        (decode_image, wire.compressed(wire.file_bytes(BGR, ".png")[:-60], "png"), "cut short"),
        (
            decode_depth,
            wire.compressed(wire.file_bytes(BGR[..., 0], ".jpg"), "16UC1; jpeg compressed mono8"),
            "use the compressedDepth",
        ),
        (decode_depth, wire.compressed(b"abc", "16UC1; compressedDepth rvl"), "cut short"),
    ],
)
def test_unusable_messages_name_their_cause(decode, message, cause):
    with pytest.raises(ValueError, match=cause):
        decode(message)


def png_claiming(side):
    png = wire.file_bytes(MILLIMETRES, ".png")
    chunk = b"IHDR" + struct.pack(">II", side, side) + png[24:29]
    return png[:12] + chunk + struct.pack(">I", zlib.crc32(chunk)) + png[33:]


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [8000, 10_000, 2**31 - 1])
def test_huge_images_are_refused_before_they_are_unpacked(side):
    messages = [
        wire.compressed(bytes(12) + png_claiming(side), "16UC1; compressedDepth png"),
        wire.compressed(bytes(12) + struct.pack("<III", side, side, 0), "16UC1; compressedDepth rvl"),
        replace(wire.image(MILLIMETRES, "16UC1"), width=side, height=side),
    ]
    tracemalloc.start()
    for message in messages:
        with pytest.raises(ValueError, match="the limit"):
            decode_depth(message)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10e6
