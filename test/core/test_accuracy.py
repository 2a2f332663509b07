"""Floors for the shipped model on real recordings, a little under the figures in docs/model.md."""

import pytest

from rgbd_face_landmarks.evaluation import score_all


@pytest.fixture
def score(tracker, eval_data):
    return lambda data, name: score_all(tracker, eval_data / data, [name])


@pytest.mark.parametrize(("name", "degrees"), [("pose", 1.2), ("pose_tracked", 1.0)])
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
        assert jitter["found"] == 1 and jitter["rotation_deg"] < 0.2 and jitter["position_mm"] < 0.3


def test_landmarks_on_infrared_of_unseen_people(score):
    landmarks = score("lidf/test", "lidf_unseen")["lidf_unseen"]
    assert landmarks["error"] < 0.037 and landmarks["found"] > 0.98


def test_landmarks_on_photographs(score):
    assert score("300w_common", "300w")["300w"]["error"] < 0.0295


def test_every_frame_has_as_many_faces_as_people(score):
    counts = score(".", "counts")
    assert len(counts) == 12  # three recordings, detected and tracked, with and without the image
    assert {name: count["wrong_frames"] for name, count in counts.items() if count["wrong_frames"]} == {}
