import json
from itertools import repeat

import cv2
import numpy as np
import pytest
from recordings import write_biwi, write_folder
from stand_ins import Scripted, face_at

from rgbd_face_landmarks.base.geometry.rotations import from_angles
from rgbd_face_landmarks.cli import options
from rgbd_face_landmarks.cli.main import main


@pytest.fixture
def evaluate(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    write_biwi(tmp_path / "biwi/01")
    write_folder(tmp_path / "kitchen")
    face = face_at((0.01, -0.016, 0.862), from_angles(0.1, 0, 0))
    monkeypatch.setattr(options, "make_tracker", lambda _: Scripted(repeat([face])))
    return lambda *arguments: main(["eval", *arguments])


def test_scores_and_curves_are_written_but_faces_only_when_asked_for(evaluate, tmp_path, capsys):
    assert evaluate("biwi/01", "--out", "report") == 0
    scores = json.loads((tmp_path / "report/scores.json").read_text())
    assert list(scores) == ["pose", "pose_with_image", "pose_tracked", "pose_tracked_with_image"]
    assert scores["pose"]["yaw_deg"] == pytest.approx(5.7296, abs=1e-4) and "5.73" in capsys.readouterr().out
    assert cv2.imread("report/pose_curve.png").std() > 0 and not list(tmp_path.glob("report/*worst*"))
    assert evaluate("biwi/01", "--out", "report", "--score", "pose", "--worst") == 0
    assert cv2.imread("report/pose_with_image_worst.jpg").shape == (256, 512, 3)


def test_a_folder_of_standard_sets(evaluate, tmp_path, capsys):
    assert evaluate(".", "--score", "counts", "--out", "report") == 0
    scores = json.loads((tmp_path / "report/scores.json").read_text())
    assert scores["kitchen/counts_with_image"]["false_faces"] == 3 and scores["biwi/01/counts"]["right"] == 1
    assert "standing is missing" in capsys.readouterr().err


def test_a_recording_is_scored_by_its_number_of_people(evaluate, capsys):
    assert evaluate("kitchen") == 1
    assert "--people" in capsys.readouterr().err
    assert evaluate("kitchen", "--people", "0") == 0
    assert "false_faces        3" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--worst"], "needs --out"),
        (["--score", "300w"], "no sample has the labels"),
        (["--out", "kitchen/camera.yaml"], "is a file"),
    ],
)
def test_mistakes_are_named(evaluate, capsys, arguments, cause):
    assert evaluate("biwi/01", *arguments) == 1
    assert cause in capsys.readouterr().err


def test_a_model_of_landmarks_alone_gets_the_scores_that_it_can_serve(tmp_path, monkeypatch, capsys):
    def refuse(*_):
        raise ValueError("cannot find faces")

    (write_folder(tmp_path) / "labels.csv").write_text(
        "image,depth,x0,y0,x1,y1,yaw_deg,pitch_deg,roll_deg\ncolor/0.png,depth/0.png,10,10,30,30,0,0,0\n"
    )
    tracker = Scripted(repeat(np.array([[10.0, 12], [30, 32]])))
    tracker.detect = refuse
    monkeypatch.setattr(options, "make_tracker", lambda _: tracker)
    assert main(["eval", str(tmp_path)]) == 0
    assert capsys.readouterr().out.startswith("align\n  error              0.1\n")
