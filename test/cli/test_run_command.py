"""`run` around a stand-in tracker. test_commands_end_to_end.py has the real one."""

import csv
import json
import os
import resource
import signal
from itertools import cycle

import cv2
import numpy as np
import pytest
from recordings import Bag, depth, save, storage_file, write_biwi, write_folder
from stand_ins import Scripted, face_at

from rgbd_face_landmarks.base.geometry.rotations import from_angles
from rgbd_face_landmarks.cli import options
from rgbd_face_landmarks.cli.main import main

FIRST, SECOND = face_at((0.1, -0.05, 0.8), from_angles(0.3, -0.2, 0.1), id=7), face_at(id=8)


@pytest.fixture
def run(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    write_folder(tmp_path / "clip")

    def run(*arguments, answers=([FIRST], [], [FIRST, SECOND])):
        monkeypatch.setattr(options, "make_tracker", lambda _: Scripted(cycle(answers)))
        return main(["run", *map(str, arguments)])

    return run


def test_all_formats_hold_the_same_faces(run, tmp_path):
    assert run("clip", "--rate", 10, "-o", "new/a.jsonl", "-o", "a.CSV", "-o", "é: a.mp4", "-o", "a.avi") == 0
    lines = [json.loads(line) for line in (tmp_path / "new/a.jsonl").read_text().splitlines()]
    assert [(line["stamp"], len(line["faces"])) for line in lines] == [(0, 1), (0.1, 0), (0.2, 2)]
    face = lines[0]["faces"][0]
    assert [face[name] for name in ("id", "yaw", "pitch", "roll")] == [7, 0.3, -0.2, 0.1]
    for name in ("position", "rotation", "landmarks", "points", "visible", "covariance", "quaternion"):
        assert np.allclose(face[name], getattr(FIRST, name), rtol=1e-4, atol=1e-6)

    rows = list(csv.DictReader((tmp_path / "a.CSV").read_text().splitlines()))
    assert [(row["frame"], row["id"]) for row in rows] == [("0", "7"), ("1", ""), ("2", "7"), ("2", "8")]
    cells = [float(rows[0][name]) for name in ("head_z", "qw", "y67", "pz67", "visible3", "visible67")]
    assert cells == [0.8, face["quaternion"][3], face["landmarks"][67][1], face["points"][67][2], 0, 1]

    for name in ("é: a.mp4", "a.avi"):
        video = cv2.VideoCapture(str(tmp_path / name))
        assert (video.get(cv2.CAP_PROP_FRAME_COUNT), video.get(cv2.CAP_PROP_FPS)) == (3, 10)


def test_by_default_only_json_lines_go_to_standard_output(run, tmp_path, capsys):
    for source in ("clip", write_biwi(tmp_path / "01", (1, 2, 3)), Bag().camera(range(3)).write(tmp_path)):
        before = set(tmp_path.rglob("*"))
        assert run(source) == 0
        assert [len(json.loads(line)["faces"]) for line in capsys.readouterr().out.splitlines()] == [1, 0, 2]
        assert set(tmp_path.rglob("*")) == before


def test_a_video_of_depth_alone_and_of_changing_size(run, tmp_path):
    (tmp_path / "clip/camera.yaml").write_text("camera_matrix: [50, 0, 32, 0, 50, 24, 0, 0, 1]")
    save(tmp_path / "clip/depth/0.png", depth(0)[:47, :63])
    assert run("clip", "--depth-only", "-o", "a.mp4") == 0
    assert cv2.VideoCapture("a.mp4").get(cv2.CAP_PROP_FRAME_COUNT) == 3


def test_unusable_frames_are_skipped_and_counted(run, tmp_path, capsys):
    def refuse(*_):
        raise ValueError("too odd")

    (tmp_path / "clip/depth/0.png").write_text("")
    assert run("clip", answers=[refuse, []]) == 0
    output = capsys.readouterr()
    assert len(output.out.splitlines()) == 1
    assert all(text in output.err for text in ("0.png", "too odd", "2 skipped"))


def test_a_truncated_bag_gives_its_frames_and_a_warning(run, tmp_path, capsys):
    file = storage_file(Bag().camera(range(10)).write(tmp_path))
    os.truncate(file, file.stat().st_size // 2)
    assert run(file.parent) == 0
    output = capsys.readouterr()
    assert len(output.out.splitlines()) >= 4 and "broken by byte" in output.err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["nowhere"], "no such file or folder"),
        (["clip/color"], "neither a bag"),
        (["clip", "-o", "a.json"], "must end in .jsonl"),
        (["clip", "-o", "a.csv", "-o", "./a.csv"], "two outputs"),
        (["clip", "--depth-topic", "/depth"], "options for bags do not apply"),
        (["clip", "-o", "clip/labels.csv"], "would overwrite"),
        (["clip", "-o", "link.jsonl"], "would overwrite"),
        (["clip", "-o", "model.csv", "--model", "model.csv"], "would overwrite"),
    ],
)
def test_mistakes_are_named_and_change_nothing(run, tmp_path, capsys, arguments, cause):
    for name in ("clip/labels.csv", "model.csv"):
        (tmp_path / name).write_text("mine")
    (tmp_path / "link.jsonl").symlink_to("clip/depth/0.png")
    before = {file: file.read_bytes() for file in tmp_path.rglob("*.*")}
    assert run(*arguments) == 1
    assert cause in capsys.readouterr().err
    assert {file: file.read_bytes() for file in tmp_path.rglob("*.*")} == before


def test_results_inside_the_recording_can_be_renewed(run):
    assert [run("clip", "-o", "clip/faces.jsonl") for _ in range(2)] == [0, 0]


@pytest.fixture
def earlier(tmp_path):
    """Earlier outputs, which the test must leave as they were, with nothing beside them."""
    names = ["out/a.jsonl", "out/a.csv", "out/a.mp4", "out/a.avi"]
    (tmp_path / "out").mkdir()
    for name in names:
        (tmp_path / name).write_text("earlier")
    yield [f"--out={name}" for name in names]
    assert [file.read_text() for file in (tmp_path / "out").iterdir()] == ["earlier"] * 4


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_keeps_earlier_outputs(run, earlier, number):
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)  # background jobs ignore it
    try:
        assert run("clip", *earlier, answers=[[FIRST], lambda *_: signal.raise_signal(number)]) == 130
    finally:
        signal.signal(signal.SIGINT, previous)


@pytest.mark.parametrize("chosen", [slice(4), *(slice(index, index + 1) for index in range(4))])
def test_a_full_disk_keeps_earlier_outputs(run, earlier, tmp_path, capsys, chosen):
    write_folder(tmp_path / "clip", range(30))
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (15_000, limits[1]))
    try:
        status = run("clip", *earlier[chosen])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert status == 1 and "error" in capsys.readouterr().err


def test_a_recording_with_no_usable_frame_keeps_earlier_outputs(run, earlier, tmp_path, capsys):
    assert run(Bag().camera(range(3), infos=False).write(tmp_path), *earlier) == 1
    assert "no camera info" in capsys.readouterr().err
