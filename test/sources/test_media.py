import av
import numpy as np
import PIL.Image
import PIL.ImageOps
import pytest
from recordings import color

from rgbd_face_landmarks.sources.options import SourceOptions
from rgbd_face_landmarks.sources.recording import open_recording


def read(path):
    warnings = []
    with open_recording(path, SourceOptions(), warnings.append) as recording:
        return list(recording), "\n".join(warnings)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_photograph_is_the_way_up_that_viewers_show_it(tmp_path, orientation):
    exif = PIL.Image.Exif()
    exif[0x0112], exif[0x8769] = orientation, {0xA405: 26}
    PIL.Image.fromarray(color(0)).save(tmp_path / "a.png", exif=exif)
    (frame,), warnings = read(tmp_path / "a.png")
    with PIL.Image.open(tmp_path / "a.png") as stored:
        assert np.array_equal(frame.image[..., ::-1], PIL.ImageOps.exif_transpose(stored))
    # 26 mm on film whose diagonal is 43.3 mm, with 80 pixels along ours.
    assert frame.camera.fx == pytest.approx(48.07, abs=0.01) and frame.depth is None and not warnings


def test_a_tiff_is_turned_only_once(tmp_path):
    PIL.Image.fromarray(color(0)).save(tmp_path / "a.tif", tiffinfo={0x0112: 6})
    assert np.array_equal(read(tmp_path / "a.tif")[0][0].image[..., ::-1], np.rot90(color(0), -1))


def write_video(path, count=30):
    with av.open(str(path), "w", options={"movflags": "faststart"}) as video:
        stream = video.add_stream("png", 10)
        stream.codec_context.width, stream.codec_context.height, stream.codec_context.pix_fmt = (
            64,
            48,
            "rgb24",
        )
        for number in range(count):
            video.mux(stream.encode(av.VideoFrame.from_ndarray(color(number), format="bgr24")))
        video.mux(stream.encode(None))
    return path


def test_a_video_that_a_phone_held_upright_is_turned(tmp_path):
    content = bytearray(write_video(tmp_path / "a.mov", 2).read_bytes())
    matrix = content.index(b"tkhd") + 44
    content[matrix : matrix + 20] = np.array([0, 1 << 16, 0, -1 << 16, 0], ">i4").tobytes()  # 90 clockwise
    (tmp_path / "a.mov").write_bytes(content)
    frames, _ = read(tmp_path / "a.mov")
    assert frames[1].stamp_ns == 10**8 and np.array_equal(frames[1].image, np.rot90(color(1), -1))


def test_a_video_that_was_cut_short_says_so(tmp_path):
    content = write_video(path := tmp_path / "a.mov").read_bytes()
    path.write_bytes(content[: len(content) // 2])
    frames, warnings = read(path)
    assert 13 <= len(frames) <= 15 and "of its 30 frames" in warnings
    path.write_bytes(content[:100])
    with pytest.raises(ValueError, match=r"a\.mov"):
        read(path)
