import numpy as np
import pytest
from recordings import Bag, color, depth

from rgbd_face_landmarks.sources.bags.frames import BagFrames
from rgbd_face_landmarks.sources.bags.storage import BagStorage
from rgbd_face_landmarks.sources.options import SourceOptions

PIXELS = {"bgr8": color(0), "bgra8": color(0)[..., [0, 1, 2, 2]], "mono8": color(0)[..., 0]}
AZURE = [
    ("/rgb/image_raw", "bgra8", "rgb"),
    ("/depth/image_raw", "16UC1", "depth"),
    ("/depth_to_rgb/image_raw", "16UC1", "rgb"),
    ("/ir/image_raw", "mono16", "depth"),
]
KINECT2_INFRARED = [("/kinect2/sd/image_ir", "16UC1", "ir"), ("/kinect2/sd/image_depth", "16UC1", "ir")]
TO_INFRARED = [
    ("/depth_cam/infra1/image_rect_raw", "16UC1", "ir"),
    ("/depth_cam/aligned_depth_to_infra1/image_raw", "16UC1", "ir"),
    ("/depth_cam/confidence/image", "16UC1", "ir"),
]
TWO_CAMERAS = [
    (f"/{side}/{stream}/image_raw", encoding, side)
    for side in ("left", "right")
    for stream, encoding in (("color", "bgr8"), ("depth", "16UC1"))
]
COMPRESSED = [
    ("/c/color/image_raw/compressed", "rgb8; png compressed bgr8", "c"),
    ("/c/depth/image_raw/compressed", "16UC1; jpeg compressed mono8", "c"),
    ("/c/depth/image_raw/compressedDepth", "16UC1; compressedDepth png", "c"),
]


@pytest.fixture
def chosen(tmp_path):
    def chosen(topics, **options):
        bag = Bag()
        for name, encoding, frame in topics:
            pixels = PIXELS.get(encoding, color(0) if "rgb8" in encoding else depth(0))
            bag.image(name, 1.0, np.ascontiguousarray(pixels), encoding, frame)
            bag.info(name.partition("/image")[0] + "/camera_info", 1.0, frame=frame)
        with BagStorage(bag.write(tmp_path), print) as storage:
            frames = BagFrames(storage, SourceOptions(**options), print)
            assert len(list(frames.frames(pytest.fail))) == 1
            return frames.image_topic, frames.depth_topic

    return chosen


@pytest.mark.parametrize(
    ("topics", "options", "expected"),
    [
        (AZURE, {}, ("/rgb/image_raw", "/depth_to_rgb/image_raw")),
        (AZURE, {"image_topic": "ir/image_raw"}, ("/ir/image_raw", "/depth/image_raw")),
        (AZURE[:2], {"depth_only": True}, (None, "/depth/image_raw")),
        (AZURE[1:2], {}, (None, "/depth/image_raw")),
        (AZURE[:1], {}, ("/rgb/image_raw", None)),
        (AZURE, {"image_only": True}, ("/rgb/image_raw", None)),
        (TO_INFRARED, {}, (TO_INFRARED[0][0], TO_INFRARED[1][0])),
        (KINECT2_INFRARED, {}, ("/kinect2/sd/image_ir", "/kinect2/sd/image_depth")),
        (
            TWO_CAMERAS,
            {"depth_topic": "/right/depth/image_raw"},
            ("/right/color/image_raw", "/right/depth/image_raw"),
        ),
        (COMPRESSED, {}, (COMPRESSED[0][0], COMPRESSED[2][0])),
        ([*COMPRESSED, ("/c/color/image_raw", "bgr8", "c")], {}, ("/c/color/image_raw", COMPRESSED[2][0])),
        (COMPRESSED, {"depth_topic": "/c/depth/image_raw"}, (COMPRESSED[0][0], COMPRESSED[2][0])),
    ],
)
def test_the_topics_are_found(chosen, topics, options, expected):
    assert chosen(topics, **options) == expected


@pytest.mark.parametrize(
    ("topics", "options", "message"),
    [
        (TWO_CAMERAS, {}, r"--image-topic:\n  /left/color.*bgr8 64x48.*\n  /right/color.*\n.*--depth-topic"),
        (AZURE[:1], {"depth_only": True}, r"no depth topic.*\n  /rgb/image_raw"),
        ([("/depth/image_colorized", "bgr8", "c")], {}, "no depth topic.*--image-only"),
        (AZURE, {"depth_topic": "/dpeth"}, r"no images on /dpeth(.|\n)*/depth/image_raw"),
        ([], {}, "It has no images"),
    ],
)
def test_an_open_choice_lists_the_topics(chosen, topics, options, message):
    with pytest.raises(ValueError, match=message):
        chosen(topics, **options)
