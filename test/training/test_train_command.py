"""`rgbd-faces train` on a user's own labels, which here are the shipped model's on the bundled clip."""

import csv
import shutil
from pathlib import Path

import numpy as np
import pytest
from scenes import arrays, clip

from rgbd_face_landmarks import FaceTracker
from rgbd_face_landmarks.cli.main import main
from rgbd_face_landmarks.cli.options import DEMO_CLIP
from rgbd_face_landmarks.datasets import read_dataset
from rgbd_face_landmarks.evaluation import score_alignment, score_pose
from rgbd_face_landmarks.model.storage import SHIPPED, flatten, load_model
from rgbd_face_landmarks.training.learners import cascade

SMALL = """
augmentation: {crops: 400}
forest: {trees: 3, max_nodes: 200, candidates: 60}
pose: {rectangles: 100, boosting: {ferns: 60, shrinkage: 10, ridge: 10}}
landmarks:
  component_level: {stages: 1, probes: 100, boosting: &small {ferns: 60, shrinkage: 10, ridge: 20}}
  landmark_level: {stages: 3, probes: 150, boosting: *small}
"""
FIVE = [36, 45, 30, 48, 54]


def labelled(folder, points):
    shutil.copytree(DEMO_CLIP, folder)
    tracker, rows = FaceTracker(max_faces=1), []
    for index, frame in enumerate(clip()):
        (face,) = tracker.detect(*arrays(frame))
        row = {"image": f"color/{index:04d}.jpg", "depth": f"depth/{index:04d}.png"}
        row |= {
            f"{axis}{n}": face.landmarks[i, k] for n, i in enumerate(points) for k, axis in enumerate("xy")
        }
        row |= {f"head_{axis}": value for axis, value in zip("xyz", face.position, strict=True)}
        rows.append(
            row | {f"{name}_deg": np.degrees(getattr(face, name)) for name in ("yaw", "pitch", "roll")}
        )
    with open(folder / "labels.csv", "w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return folder


@pytest.fixture(scope="module")
def five(tmp_path_factory):
    return labelled(tmp_path_factory.mktemp("five") / "data", FIVE)


@pytest.fixture(scope="module")
def all_68(tmp_path_factory):
    return labelled(tmp_path_factory.mktemp("all") / "data", range(68))


@pytest.fixture
def train(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("small.yaml").write_text(SMALL)

    def run(stage, data, *more, out="mine.npz", cache="cache"):
        return main(
            ["train", stage, str(data), "--config=small.yaml", f"--out={out}", f"--cache={cache}", *more]
        )

    return run


def changed_parts(first, second):
    old, new = flatten(load_model(first)), flatten(load_model(second))
    keys = [key for key in old | new if not np.array_equal(old.get(key), new.get(key))]
    return {key.removeprefix("detector.").partition(".")[0] for key in keys}


def test_a_scheme_of_ones_own_is_learned_and_serves_align(train, five):
    assert train("landmarks", five) == 0
    assert score_alignment(FaceTracker("mine.npz"), read_dataset(five), eyes=(0, 1))["error"] < 0.015


def test_68_points_replace_the_shipped_landmarks(train, all_68):
    assert train("landmarks", all_68) == 0
    assert changed_parts(SHIPPED, "mine.npz") == {"landmarker", "shares"}
    face = FaceTracker("mine.npz").detect(*arrays(clip()[9]))[0]
    assert np.abs(face.landmarks - read_dataset(all_68)[9].landmarks)[17:].mean() < 1.5


@pytest.mark.parametrize(("stage", "part"), [("pose", "image_pose"), ("forest", "forest")])
def test_another_stage_replaces_only_itself(train, five, stage, part):
    assert train(stage, five) == 0
    assert changed_parts(SHIPPED, "mine.npz") - {"shares"} == {part}
    score = score_pose(FaceTracker("mine.npz"), read_dataset(five)[::5], use_image=True)
    assert score["found"] == 1 and score["error"] < 1


def test_an_interrupt_keeps_the_old_model_and_the_resumed_run_ends_as_a_whole_one(train, five, monkeypatch):
    learn, learned = cascade._learn_stage, []

    def interrupted_at_the_third(*arguments):
        learned.append(True)
        if len(learned) == 3:
            raise KeyboardInterrupt
        return learn(*arguments)

    assert train("landmarks", five, out="whole.npz", cache="other") == 0
    monkeypatch.setattr(cascade, "_learn_stage", interrupted_at_the_third)
    Path("mine.npz").write_bytes(b"earlier")
    assert train("landmarks", five) == 130
    assert Path("mine.npz").read_bytes() == b"earlier"
    assert train("landmarks", five) == 0
    assert len(learned) == 8 + 1  # two cascades of four stages, and the one that was cut short
    assert not changed_parts("whole.npz", "mine.npz")
    assert train("landmarks", five, "--seed=1") == 0
    assert changed_parts("whole.npz", "mine.npz") == {"landmarker"}


def test_mistakes_are_named_before_training_starts(train, five, tmp_path, capsys):
    data = shutil.copytree(five, tmp_path / "data")
    (data / "color/0003.jpg").unlink()
    assert train("landmarks", data) == 1
    assert "labels.csv:5" in capsys.readouterr().err
    assert train("all", data) == 1
    assert "ict_facekit" in capsys.readouterr().err
    shutil.copy(SHIPPED, "base.npz")
    assert train("pose", five, "--base=base.npz", out="base.npz") == 1
    assert "overwrite" in capsys.readouterr().err
    assert not Path("cache").exists() and not Path("mine.npz").exists()


def test_caos_settings_reproduce_the_paper(eval_data, tmp_path):
    command = ["train", "landmarks", str(eval_data / "lidf/train"), "--config=cao2015", f"--cache={tmp_path}"]
    assert main([*command, f"--out={tmp_path / 'cao.npz'}"]) == 0
    score = score_alignment(FaceTracker(tmp_path / "cao.npz"), read_dataset(eval_data / "lidf/test"))
    assert score["error"] == pytest.approx(0.0305, abs=0.001)
