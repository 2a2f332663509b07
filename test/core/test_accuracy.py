"""Floors for the shipped model on real recordings, a little under the figures in docs/model.md."""

from itertools import product

import pytest

from rgbd_face_landmarks.evaluation import score_all, score_face_counts
from rgbd_face_landmarks.sources.folders.biwi import read_biwi
from rgbd_face_landmarks.sources.folders.plain import read_folder


@pytest.fixture
def score(tracker, eval_data):
    return lambda data, name: score_all(tracker, eval_data / data, [name])


@pytest.mark.parametrize(("name", "degrees"), [("pose", 1.1), ("pose_tracked", 0.92)])
def test_pose_from_depth_alone(score, name, degrees):
    pose = score("biwi/11", name)[name]
    assert pose["error"] < degrees
    assert pose["found"] > 0.99
    assert pose["other_faces"] == 0
    assert 0.5 < pose["covariance"]["rotation_ratio"] < 2
    assert 0.5 < pose["covariance"]["position_ratio"] < 2


def test_range(score):
    found = {metres: heads["found"] for metres, heads in score("biwi/11", "range")["range"].items()}
    assert found["1.2"] > 0.99 and found["1.8"] > 0.98 and found["2.5"] > 0.95


def test_lag_on_quick_turns(score):
    lag = score("biwi/11", "lag")["lag"]
    assert lag["lag_frames"] < 0.3 and lag["found"] > 0.99


def test_jitter_of_a_still_head(score):
    for jitter in score("biwi/01", "jitter").values():
        assert jitter["found"] == 1 and jitter["rotation_deg"] < 0.16 and jitter["position_mm"] < 0.2


def test_landmarks_on_infrared_of_unseen_people(score):
    landmarks = score("lidf/test", "lidf_unseen")["lidf_unseen"]
    assert landmarks["error"] < 0.034 and landmarks["found"] > 0.99


def test_landmarks_on_photographs(score):
    assert score("300w_common", "300w")["300w"]["error"] < 0.027


@pytest.mark.parametrize(("data", "people"), [("biwi/01", 1), ("standing", 1), ("near", 1), ("kitchen", 0)])
def test_every_frame_has_as_many_faces_as_people(tracker, eval_data, data, people):
    frames = list((read_biwi if data == "biwi/01" else read_folder)(eval_data / data))
    for tracked, use_image in product((False, True), repeat=2):
        assert score_face_counts(tracker, frames, people, tracked, use_image)["wrong_frames"] == []


def test_the_people_in_real_rooms_are_found(score):
    rooms = score("rooms", "rooms")
    lit, dark = rooms["rooms_with_image"], rooms["rooms"]
    assert lit["found"] > 0.91 and lit["false_faces"] <= 3
    assert min(found for found in lit["found_by_room"].values() if found is not None) > 0.75
    assert dark["found"] > 0.6 and dark["false_faces"] <= 15


def test_a_shaken_camera_keeps_its_man(tracker, eval_data):
    counts = score_face_counts(tracker, read_folder(eval_data / "shaken"), 1, tracked=True)
    assert counts["frames_with_a_face"] >= 43 and counts["ids"] == 1


def test_hard_photographs_are_found_from_the_image_alone(score):
    assert score("300w_hard", "image_alone")["image_alone"]["found"] > 0.95
