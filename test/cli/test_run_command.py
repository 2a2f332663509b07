"""`run` around a stand-in tracker. test_commands_end_to_end.py has the real one."""

import csv
import json
import os
import resource
import signal
from collections import Counter
from contextlib import contextmanager
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from xml.etree import ElementTree

import av
import cv2
import numpy as np
import pytest
from recordings import Bag, color, depth, save, storage_file, write_biwi, write_folder
from stand_ins import Scripted, face_at

from rgbd_face_landmarks.base.geometry.rotations import from_angles
from rgbd_face_landmarks.cli import options
from rgbd_face_landmarks.cli.main import main

FIRST, SECOND = face_at((0.1, -0.05, 0.8), from_angles(0.3, -0.2, 0.1), id=7), face_at(id=8)


class Noting(Scripted):
    def __init__(self, answers):
        super().__init__(answers)
        self.notes = {}
        Noting.last = self


@pytest.fixture
def run(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    write_folder(tmp_path / "clip")

    def run(*arguments, answers=([FIRST], [], [FIRST, SECOND])):
        monkeypatch.setattr(options, "make_tracker", lambda _: Noting(cycle(answers)))
        return main(["run", *map(str, arguments)])

    return run


@contextmanager
def heeded(number):
    """Background jobs and nohup ignore some signals."""
    previous = signal.signal(
        number, signal.default_int_handler if number == signal.SIGINT else signal.SIG_DFL
    )
    try:
        yield
    finally:
        signal.signal(number, previous)


def rows_of(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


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
        (["clip/camera.yaml"], "neither a bag"),
        (["clip", "clip", "-o", "a.mp4"], "each source needs its own"),
        (["clip/color/0.png", "-o", "clip/color/{source}.png"], "would overwrite"),
        (["clip/color/0.png", "--depth-only"], "has no depth"),
        (["clip", "-o", "a.png"], "holds one frame"),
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


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interrupt_keeps_earlier_outputs(run, earlier, number):
    with heeded(number):
        assert run("clip", *earlier, answers=[[FIRST], lambda *_: signal.raise_signal(number)]) == 130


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


def test_signals_and_exact_stamps_are_written_and_the_unknown_is_empty(run, tmp_path):
    signals = {
        "eye_openness": np.array([0.25, 1.0]),
        "mouth_opening": 0.012,
        "mouth_centre": np.array([0.1, 0.2, 0.3]),
        "pupils": np.array([[1.0, 2], [3, 4]]),
        "gaze": np.array([0.6, 0, -0.8]),
        "velocity": np.array([0.5, 0, 0]),
        "has_depth": False,
    }
    bag = Bag().camera([0])
    for _, _, message in bag.messages:
        message.header.stamp.sec, message.header.stamp.nanosec = 1_700_000_000, 123_456_789
    bag.transform(99, "odom", "optical", 2.5)
    faces = [replace(SECOND, **signals), FIRST]
    assert (
        run(bag.write(tmp_path), "--tracking-frame=odom", "-o", "a.csv", "-o", "a.jsonl", answers=[faces])
        == 0
    )
    line, (known, unknown) = json.loads(Path("a.jsonl").read_text()), rows_of("a.csv")
    assert line["stamp_ns"] == int(known["stamp_ns"]) == 1_700_000_000_123_456_789
    assert Noting.last.calls[0][4][0, 3] == line["camera_pose"][0][3] == float(known["camera_x"]) == 2.5
    for name, value in signals.items():
        assert np.array_equal(line["faces"][0][name], value)
    assert line["faces"][0]["angle_to_camera"] == pytest.approx(np.arccos(0.8), abs=1e-6)
    columns = ("eye_openness_right", "mouth_opening", "mouth_centre_z", "pupil_left_x", "gaze_z")
    assert [known[name] for name in (*columns, "has_depth")] == ["0.25", "0.012", "0.3", "3.0", "-0.8", "0"]
    assert [unknown[name] for name in columns] == [""] * 5 and line["faces"][1]["gaze"] is None
    assert list(known).index("visible67") == 425  # where the first release had it


@pytest.mark.parametrize("name", ["a.mp4", "a.avi"])
def test_a_video_keeps_the_timing_and_can_be_run_on(run, tmp_path, capsys, name):
    stamps = [0, 0.1, 0.2, 0.3, 1.3, 1.4]
    write_folder(tmp_path / "clip", range(6))
    Path("clip/stamps.txt").write_text("\n".join(str(1000 + stamp) for stamp in stamps))
    assert run("clip", "-o", name) == run(name) == 0
    output = capsys.readouterr()
    assert [json.loads(line)["stamp"] for line in output.out.splitlines()] == pytest.approx(stamps)
    assert "no calibration" in output.err and Noting.last.calls[0][1] is None


def test_an_mp4_is_what_browsers_play(run):
    assert run("clip", "-o", "a.mp4") == 0
    with av.open("a.mp4") as video:
        codec = video.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt) == ("h264", "yuv420p")
    content = Path("a.mp4").read_bytes()
    assert content.index(b"moov") < content.index(b"mdat")


def test_several_sources_and_a_broken_one(run, tmp_path, capsys):
    write_folder(tmp_path / "=1+1", [5])
    Path("broken.mcap").write_text("no bag")
    assert run("clip", "broken.mcap", "=1+1", "-o", "all.csv", "-o", "out/{source}.jsonl") == 1
    errors = capsys.readouterr().err
    assert "error: broken.mcap" in errors and "1 of 3 sources failed" in errors
    assert [(row["source"], row["frame"]) for row in rows_of("all.csv")[-2:]] == [
        ("clip", "2"),
        ("./=1+1", "0"),
    ]
    assert {file.name: file.read_text().count("\n") for file in Path("out").iterdir()} == {
        "clip.jsonl": 3,
        "=1+1.jsonl": 1,
    }


def test_sources_of_one_name_get_outputs_of_their_own(run, tmp_path):
    sources = [write_folder(tmp_path / day / "walk") for day in ("monday", "friday")]
    assert run(*sources, "-o", "{source}.csv") == 0
    assert rows_of("monday_walk.csv") and rows_of("friday_walk.csv")


def test_a_live_camera_runs_until_ctrl_c_and_keeps_its_results(run, monkeypatch):
    class Webcam:
        def __init__(self, device):
            assert device == 2
            self.isOpened = self.release = lambda: True
            self.read = lambda: (True, color(0))

    monkeypatch.setattr(cv2, "VideoCapture", Webcam)
    answers = [[FIRST], [FIRST], lambda *_: signal.raise_signal(signal.SIGINT) or []]
    with heeded(signal.SIGINT):
        assert run("webcam:2", "-o", "a.csv", answers=answers) == 0
    assert [row["id"] for row in rows_of("a.csv")] == ["7", "7", ""]


def test_the_trackers_notes_are_told_once_and_a_correction_again_at_the_end(run, capsys):
    def note(*_):
        Noting.last.notes = {"roll": "on its side", "registration": f"moved {len(Noting.last.calls)} mm"}
        return []

    assert run("clip", answers=[note]) == 0
    errors = capsys.readouterr().err
    assert [errors.count(text) for text in ("on its side", "moved 1", "moved 2", "moved 3")] == [1, 1, 0, 1]


def test_an_option_that_has_no_effect_is_pointed_out(run, capsys):
    assert run("clip/color/0.png", "--depth-scale", 0.001, "-o", "a.jpg") == 0
    assert "--depth-scale: of no use for a photograph" in capsys.readouterr().err
    assert cv2.imread("a.jpg").shape == color(0).shape


def test_the_viewers_file_holds_the_image_the_cloud_and_the_faces(run):
    chunks = pytest.importorskip("rerun.chunk")
    assert run("clip", "-o", "a.rrd") == 0
    rows = Counter()
    for chunk in chunks.RrdReader("a.rrd").stream():
        rows[str(chunk.entity_path).rpartition("/")[2]] += chunk.num_rows
    assert [rows[name] for name in ("image", "cloud", "faces", "axes")] == [3] * 4


def test_a_viewer_that_was_closed_costs_no_results(run, monkeypatch, capsys):
    stream = pytest.importorskip("rerun").RecordingStream

    def severed(_):
        raise RuntimeError("connection severed")

    monkeypatch.setenv("DISPLAY", "none")
    monkeypatch.setattr(stream, "spawn", lambda self, **_: self.save("shown.rrd"))
    monkeypatch.setattr(stream, "flush", severed)
    assert run("clip", "--show", "-o", "a.csv") == 0
    assert len(rows_of("a.csv")) == 4 and "viewer was closed" in capsys.readouterr().err


def test_the_version_is_the_packages(capsys):
    with pytest.raises(SystemExit):
        main(["--version"])
    manifest = ElementTree.parse(Path(__file__).parents[2] / "package.xml")
    assert capsys.readouterr().out == f"rgbd-faces {manifest.findtext('version')}\n"
