"""One clip in each driver's habits gives the same face, live and from a bag."""

import json

import numpy as np
import pytest
from drivers import DRIVERS, write_bag
from harness import PERIOD, assert_same_track

from rgbd_face_landmarks import FaceTracker
from rgbd_face_landmarks.cli.main import main
from rgbd_face_landmarks.ros.messages import face_from_message


@pytest.fixture(scope="module")
def frames(standing):
    return standing[:6]


@pytest.fixture(scope="module")
def reference(frames):
    tracker = FaceTracker()
    return [tracker.track(frame.image, frame.depth, frame.camera, frame.stamp) for frame in frames][-1][0]


@pytest.mark.parametrize("name", DRIVERS)
def test_the_same_face(ros, frames, reference, tmp_path, name):
    driver = DRIVERS[name]
    # Remapping the plain topics leaves the node to find the transport and the camera_info.
    plain = [topic.partition("/compressed")[0] for topic in driver.topics]
    ros.tracker(remaps=[f"color/image:={plain[0]}", f"depth/image:={plain[1]}"])
    camera = ros.camera(driver).connect(frames[0])
    stamps = np.cumsum([camera.stamp, *[PERIOD] * len(frames)])[1:]  # rounded as the camera rounds them
    answer = camera.play(frames)[-1]
    (live,) = map(face_from_message, answer.faces)
    assert answer.header.frame_id == driver.frames[0]

    recorded = [(stamp, driver.messages(frame, stamp)) for frame, stamp in zip(frames, stamps, strict=True)]
    main(
        [
            "run",
            str(write_bag(tmp_path / "bag", driver.static(), recorded)),
            "--out",
            str(tmp_path / "f.jsonl"),
        ]
    )
    lines = (tmp_path / "f.jsonl").read_text().splitlines()
    (offline,) = json.loads(lines[-1])["faces"]
    assert len(lines) == len(frames)
    assert_same_track(offline["position"], offline["landmarks"], live)

    in_original_pixels = frames[0].camera.project(driver.image_camera(frames[0])[0].rays(live.landmarks))
    pixels = np.linalg.norm(in_original_pixels - reference.landmarks, axis=1).mean()
    metres = np.linalg.norm(live.position - reference.position)
    print(f"{name}: {1000 * metres:.1f} mm, {pixels:.2f} px")
    assert metres < 0.01 and pixels < 1.5
