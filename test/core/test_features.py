"""The eyes' and mouth's stage, with networks whose answers are known, and signals against exact geometry."""

import cv2
import numpy as np
import pytest

from rgbd_face_landmarks import Camera
from rgbd_face_landmarks.base.geometry.linear import along_ray
from rgbd_face_landmarks.base.geometry.rotations import from_angles
from rgbd_face_landmarks.engine.features.parts import Parts, read_parts
from rgbd_face_landmarks.engine.features.signals import JAW_SWING, read_signals
from rgbd_face_landmarks.model.features import EYE_ORDER, EYE_VIEW, MOUTH_VIEW, Features, check_features
from rgbd_face_landmarks.model.network import pack_network
from rgbd_face_landmarks.model.scheme import MIRROR

CAMERA = Camera(600.0, 600.0, 320.0, 240.0)
CORNERS, GAP, EYEBALL, BEHIND = 0.088, 0.007, 0.011, 0.006  # metres
# A right eye and a mouth, in metres from their middles: to the face's left, and down.
EYE = np.array(
    [(-0.0135, 0), (-0.005, -GAP / 2), (0.005, -GAP / 2), (0.0135, 0), (0.005, GAP / 2), (-0.005, GAP / 2)]
)
TURNS = np.pi + np.concatenate([np.arange(12) / 12, np.arange(8) / 8]) * 2 * np.pi
LIPS = np.column_stack([np.cos(TURNS), np.sin(TURNS)]) * np.repeat(
    [(0.025, 0.01), (0.02, 0)], (12, 8), axis=0
)


def network(odds, points, swayed):
    """It gives these outputs, whatever it sees, unless it is `swayed`."""
    outputs = np.zeros(48)
    outputs[: 1 + points.size] = odds, *points.ravel()
    taps = np.random.default_rng(1).normal(0, swayed, (12, 12, 1, 48))
    return pack_network((12, 12, 1), [1], [(taps, outputs)])


def stage(mouth_odds=1.0, swayed=0.0):
    eye = network(1.0, np.vstack([EYE, (0.002, -0.001)]) / (EYE_VIEW / 2), swayed)
    gaze = np.array([(CORNERS / EYEBALL, 0, BEHIND / EYEBALL, 0)] * 2)
    return Features(eye, network(mouth_odds, LIPS / (MOUTH_VIEW / 2), swayed), GAP / CORNERS, gaze)


def face(opening=0.0):
    """A flat face of the usual size, in the face frame."""
    flat = np.zeros((68, 2))
    flat[EYE_ORDER[0]] = EYE - np.array([0.0305, 0])
    flat[EYE_ORDER[1]] = flat[EYE_ORDER[0]] * (-1, 1)
    flat[48:] = LIPS + np.array([0, 0.067 + 0.01 / 3])
    points = np.column_stack([np.zeros(68), flat[:, 0], -flat[:, 1]])
    points[[56, 57, 58, 65, 66, 67]] += opening * -np.array([np.sin(JAW_SWING), 0, np.cos(JAW_SWING)])
    return points


def upright_pixels():
    return face()[:, 1:] * (1000, -1000) + (160, 140)


def speckles():
    return np.random.default_rng(0).integers(0, 255, (320, 320, 3), np.uint8)


@pytest.mark.parametrize("thorough", [False, True])
@pytest.mark.parametrize("degrees", [0, 35, 90, 180, -110])
def test_parts_turn_and_scale_with_the_face(degrees, thorough):
    warp = cv2.getRotationMatrix2D((160, 160), degrees, 1.2)
    truth = upright_pixels() @ warp[:, :2].T + warp[:, 2]
    given = truth.copy()
    given[[37, 41, 44, 46, 62, 66]] = truth[[41, 37, 46, 44, 61, 65]]
    parts = read_parts(stage(), speckles(), given, thorough)
    assert parts.seen.all()
    np.testing.assert_allclose(parts.landmarks, truth, atol=0.1)
    pupils = np.array([(160 - 28.5, 139), (160 + 28.5, 139)]) @ warp[:, :2].T + warp[:, 2]
    np.testing.assert_allclose(parts.pupils, pupils, atol=0.1)


def test_a_mirror_image_gives_the_mirrored_parts():
    features = stage(swayed=0.003)
    image, given = cv2.blur(speckles(), (9, 9)), upright_pixels()
    direct = read_parts(features, image, given, True)
    mirrored = read_parts(features, image[:, ::-1].copy(), given[MIRROR] * (-1, 1) + (319, 0), True)
    assert np.abs(direct.landmarks - given).max() > 1
    back = mirrored.landmarks[MIRROR] * (-1, 1) + (319, 0)
    np.testing.assert_allclose(back[36:48], direct.landmarks[36:48], atol=0.25)


def test_parts_that_are_covered_dark_or_outside_keep_their_points():
    given = upright_pixels() + np.random.default_rng(2).normal(0, 1, (68, 2))
    for features, image, seen in (
        (stage(mouth_odds=-1), speckles(), [True, True, False]),
        (stage(), speckles()[:190].copy(), [True, True, False]),
        (stage(), np.full((320, 320, 1), 3, np.uint8), [False, False, False]),
    ):
        parts = read_parts(features, image, given)
        assert parts.seen.tolist() == seen
        assert (parts.landmarks[48:] == given[48:]).all()
        assert (parts.landmarks[36:48] != given[36:48]).all() == seen[0]


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e30, 0.0])
def test_absurd_landmarks_are_not_seen(value):
    assert not read_parts(stage(), speckles(), np.full((68, 2), value)).seen.any()


def signals_of(points, degrees=(0, 0, 0), position=(0, 0, 0.7), gaze=(1, 0, 0), seen=(True, True, True)):
    """The signals of an exactly known face, with its pose. `gaze` is in the face frame."""
    rotation = along_ray(*map(float, position))[:, :3] @ from_angles(*np.radians(degrees))
    pupils = points[EYE_ORDER[:, [0, 3]]].mean(1) - (BEHIND, 0, 0) + EYEBALL * np.array(gaze)
    placed = np.vstack([points, pupils]) @ rotation.T + position
    pixels = placed[:, :2] / placed[:, 2:] * 600 + (320, 240)
    pose, parts = np.column_stack([rotation, position]), Parts(pixels[:68], pixels[68:], np.array(seen))
    return read_signals(stage(), parts, pose, placed[:68], CAMERA.lens), pose


def test_signals_are_right_from_any_side_and_anywhere_in_the_image():
    rng = np.random.default_rng(3)
    for _ in range(40):
        opening, gaze = rng.uniform(0, 0.045), np.array([1, *rng.uniform(-0.4, 0.4, 2)])
        points, gaze = face(opening), gaze / np.linalg.norm(gaze)
        points[[43, 44], 2] += GAP / 2
        degrees, position = (
            rng.uniform(-1, 1, 3) * (30, 20, 180),
            rng.uniform((-0.4, -0.3, 0.7), (0.4, 0.3, 1)),
        )
        signals, pose = signals_of(points, degrees, position, gaze)
        np.testing.assert_allclose(signals.eye_openness, (1, 1.5), rtol=0.08)
        assert signals.mouth_opening == pytest.approx(opening, abs=0.001)
        np.testing.assert_allclose(signals.mouth_centre, pose @ (*points[[62, 66]].mean(0), 1), atol=0.001)
        assert np.linalg.norm(signals.gaze) == pytest.approx(1)
        assert signals.gaze @ pose[:, :3] @ gaze > np.cos(np.radians(2))


def known(signals):
    return {name for name, value in signals._asdict().items() if value is not None}


def test_what_is_not_shown_is_none():
    mouth, winking, shut = {"mouth_opening", "mouth_centre"}, face(), face()
    winking[[37, 38], 2] -= GAP
    shut[[37, 38, 43, 44], 2] -= GAP
    assert known(signals_of(face(), seen=(True, True, False))[0]) == {"eye_openness", "pupils", "gaze"}
    assert known(signals_of(face(), seen=(False, True, True))[0]) == mouth
    assert known(signals_of(face(), (50, 0, 0), seen=(True, False, True))[0]) == mouth | {"gaze"}
    assert known(signals_of(face(), degrees=(70, 0, 0))[0]) == mouth | {"gaze"}
    assert known(signals_of(face(), degrees=(120, 0, 0))[0]) == set()
    assert known(signals_of(face(), position=(0, 0, 2.1))[0]) == mouth | {"eye_openness"}
    assert known(signals_of(face(), position=(0, 0, 4))[0]) == set()
    assert known(signals_of(winking)[0]) == mouth | {"eye_openness", "gaze"}
    assert known(signals_of(shut)[0]) == mouth | {"eye_openness"}
    np.testing.assert_allclose(signals_of(winking)[0].eye_openness, (0, 1), atol=0.01)


def test_a_damaged_stage_is_refused():
    good = stage()
    check_features(good)
    wide = good.eye._replace(window=np.array([12, 14, 1]))
    for damage in ({"eye": wide}, {"gaze": good.gaze[:, :3]}, {"usual_gap": 0.0}):
        with pytest.raises(ValueError, match=r"network|constants"):
            check_features(good._replace(**damage))
