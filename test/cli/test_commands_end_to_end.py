"""The commands with the real tracker and the shipped model, on the bundled clip."""

import json
import subprocess
import sys

import cv2
import numpy as np
import pytest

from rgbd_face_landmarks import Camera, FaceTracker, Rig
from rgbd_face_landmarks.cli.main import main
from rgbd_face_landmarks.cli.options import DEMO_CLIP
from rgbd_face_landmarks.sources.folders.plain import read_folder
from rgbd_face_landmarks.sources.frame import Frame
from rgbd_face_landmarks.studies.speed.frames import registered
from rgbd_face_landmarks.studies.speed.whole_runs import write_raw_bag


def test_the_demo_prints_poses_and_writes_a_picture_into_the_current_folder(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["demo"]) == 0
    assert "yaw" in capsys.readouterr().out
    assert cv2.imread("rgbd_faces_demo.png").shape == read_folder(DEMO_CLIP)[0].image.shape


def test_a_folder_a_bag_and_the_library_give_the_same_faces(tmp_path):
    frames = list(read_folder(DEMO_CLIP))
    write_raw_bag(tmp_path / "bag", frames)
    for source in (DEMO_CLIP, tmp_path / "bag"):
        assert main(["run", str(source), "--out", str(tmp_path / "faces.jsonl")]) == 0
        lines, tracker = map(json.loads, (tmp_path / "faces.jsonl").read_text().splitlines()), FaceTracker()
        for line, frame in zip(lines, frames, strict=True):
            # The source's own stamps: rounding them to a bag's nanoseconds is enough to flip a fern.
            faces = tracker.track(frame.image, frame.depth, frame.camera, line["stamp"])
            assert len(faces) == 2
            for written, face in zip(line["faces"], faces, strict=True):
                assert written["position"] == pytest.approx(face.position, abs=1e-6)
                assert np.allclose(written["landmarks"], face.landmarks, atol=1e-3)


def test_a_photograph_and_a_camera_on_its_side(tmp_path, capsys):
    frame = read_folder(DEMO_CLIP)[0]
    nearest = FaceTracker().detect(frame.image, frame.depth, frame.camera)[0]
    cv2.imwrite(str(tmp_path / "up.png"), frame.image)
    cv2.imwrite(str(tmp_path / "side.png"), np.rot90(frame.image))
    for name, options in (
        ("up", ["--camera", DEMO_CLIP / "camera.yaml"]),
        ("side", ["--camera-roll", "90deg"]),
    ):
        assert main(["run", str(tmp_path / f"{name}.png"), *map(str, options)]) == 0
        face = json.loads(capsys.readouterr().out)["faces"][0]
        x, y = face["landmarks"][30]
        nose = (x, y) if name == "up" else (frame.image.shape[1] - 1 - y, x)
        assert not face["has_depth"] and nose == pytest.approx(nearest.landmarks[30], abs=6)
        assert face["position"][2] == pytest.approx(nearest.position[2], rel=0.25)


def test_a_damaged_model_is_a_message_and_not_a_traceback(tmp_path, capsys):
    (tmp_path / "model.npz").write_text("not a model")
    assert main(["run", str(DEMO_CLIP), "--model", str(tmp_path / "model.npz")]) == 1
    assert "model.npz" in capsys.readouterr().err


def test_run_imports_neither_training_nor_evaluation(tmp_path):
    program = (
        "import sys; from rgbd_face_landmarks.cli.main import main; "
        "assert main(sys.argv[1:]) == 0; print(*sys.modules)"
    )
    command = [sys.executable, "-c", program, "run", DEMO_CLIP, "--out", tmp_path / "faces.csv"]
    modules = subprocess.run(command, check=True, capture_output=True, text=True).stdout.split()
    assert not {"rgbd_face_landmarks.training", "rgbd_face_landmarks.evaluation", "matplotlib"} & {*modules}


def test_the_benchmarks_run_and_see_the_face(tmp_path):
    out = tmp_path / "speed.json"
    assert main(["bench", str(DEMO_CLIP), "--frames=2", "--part=offline", "--part=soak", f"--out={out}"]) == 0
    report = json.loads(out.read_text())
    assert [row["frames"] for row in report["offline"]] == [2, 20] and report["offline"][1][
        "with_faces"
    ] >= 18
    assert report["soak"][-1]["faces_a_frame"] >= 1


def test_the_benchmark_registers_depth_as_a_driver_would():
    camera = Camera(100, 100, 31.5, 23.5)
    depth = np.full((48, 64), 2500, np.uint16)
    depth[20:30, 20:30] = 1000
    rig = Rig(camera, camera, translation=np.array([0.05, 0, 0]))
    result = registered(Frame(0, np.zeros((48, 64), np.uint8), depth, rig)).depth
    # The wall moves by 2 pixels and the box by 5, which leaves a shadow beside it.
    assert result[25, 19:37].tolist() == [2500] * 3 + [0] * 3 + [1000] * 10 + [2500] * 2
