"""`rgbd-faces train all` and `study`, from end to end, on a handful of the source assets."""

import json

import pytest
from scenes import arrays, clip

from rgbd_face_landmarks import FaceTracker
from rgbd_face_landmarks.base.files import CACHE
from rgbd_face_landmarks.cli.main import main
from rgbd_face_landmarks.model.storage import flatten, load_model
from rgbd_face_landmarks.training.photos.collection import is_held_out

TINY = """
scenes: 100
faces: 300
forest: {trees: 2, patches: 4000, max_nodes: 200, candidates: 40}
depth_ferns:
  stages: 2
  jitters: 4
  boosting: &small {ferns: 20, tries: 50, pool: 2000, ridge: 20, refit_iterations: 2}
  verifier: *small
pose: {rectangles: 50, boosting: *small}
landmarks:
  component_level: {stages: 1, probes: 60, boosting: *small}
  landmark_level: {stages: 1, probes: 60, boosting: *small}
image_verifier: {faces: 200, level: {probes: 60, boosting: *small}}
sight: {portraits: 150, judge: {steps: 8, batch: 16}, reader: {steps: 8, batch: 16}}
features: {tiles: 40, covers: 10, portraits: 10, eye: {steps: 3, batch: 16}, mouth: {steps: 3, batch: 16}}
decision: {scenes: 30, portraits: 60}
"""


@pytest.fixture(scope="module")
def data(train_data, tmp_path_factory):
    """With the cache in it."""
    teacher, data = CACHE / "training/teacher", tmp_path_factory.mktemp("data")
    if not (teacher / "installed").exists():
        pytest.skip("needs the teacher, which `rgbd-faces train all` and .ci/run install")
    (data / "cache").mkdir()
    (data / "cache/teacher").symlink_to(teacher)
    for name, count in (("congress", 25), ("london", 10), ("fairface", 40), ("things", 6)):
        photos = sorted((train_data / name).glob("**/*.jpg"))
        held_out = [photo for photo in photos if is_held_out(photo)][: count // 4]
        (data / "train" / name).mkdir(parents=True)
        for photo in {*photos[:: len(photos) // count], *held_out}:
            (data / "train" / name / photo.name).symlink_to(photo)
    for name in ("ict_facekit", "fairface/fairface_label_train.csv"):
        (data / "train" / name).symlink_to(train_data / name)
    return data


def test_a_whole_model_is_rebuilt_from_the_source_assets(data, tmp_path):
    pytest.importorskip("torch")
    (tmp_path / "tiny.yaml").write_text(TINY)
    options = [
        f"--config={tmp_path / 'tiny.yaml'}",
        f"--out={tmp_path / 'tiny.npz'}",
        f"--cache={data / 'cache'}",
    ]
    assert main(["train", "all", str(data / "train"), *options]) == 0
    tiny = load_model(tmp_path / "tiny.npz")
    assert flatten(tiny).keys() == flatten(load_model()).keys()
    tracker = FaceTracker(tiny, min_confidence=0)
    assert all(face.position[2] > 0 for face in tracker.track(*arrays(clip()[0]), 0.0))
    assert tracker.align(clip()[0].image, (150, 185, 245, 285)).shape == (68, 2)


def test_the_held_out_study_scores_the_shipped_model(data, tmp_path):
    options = ["--amount=0.01", f"--out={tmp_path / 'study.json'}", f"--cache={data / 'cache'}"]
    assert main(["study", "held-out", str(data), *options]) == 0
    scores = json.loads((tmp_path / "study.json").read_text())
    assert scores["held_out/points_in_3d"]["found"] == 1
    assert scores["held_out/points_in_3d"]["ten_points_mm"] < 5
    assert scores["held_out/hard_cases"]["2.5 m"]["degrees"] < 8
