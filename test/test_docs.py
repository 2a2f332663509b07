"""The manual's Python blocks run, its commands parse, and those that need only a recording run too."""

import glob
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from recordings import write_biwi
from scenes import clip

from rgbd_face_landmarks.cli.main import _parser, main
from rgbd_face_landmarks.cli.options import DEMO_CLIP
from rgbd_face_landmarks.studies.speed.whole_runs import write_raw_bag

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
INSTALLED_WITH_ROS = ("rclpy", "rgbd_face_landmarks.msg")
NEEDS_MORE = re.compile(r"--show|--model|--camera|--depth-camera|topic")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


def commands():
    lines = [
        line
        for page in PAGES
        for block in blocks(page, "sh")
        for line in block.replace("\\\n", "").splitlines()
    ]
    words = [
        shlex.split(line.partition(" | ")[0], comments=True)
        for line in lines
        if line.startswith("rgbd-faces ")
    ]
    return list(dict.fromkeys(shlex.join(each[1:]) for each in words))


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """What the manual takes a reader to have."""
    folder = tmp_path_factory.mktemp("reader")
    (folder / "bags").mkdir()
    for name in ("my_bag", "bags/first", "bags/second"):
        write_raw_bag(folder / name, clip()[:3])
    shutil.copy(DEMO_CLIP / "color/0000.jpg", folder / "photo.jpg")
    write_biwi(folder / "biwi/11")
    (folder / "rgbd_face_landmarks").mkdir()
    (folder / "rgbd_face_landmarks/demo_clip").symlink_to(DEMO_CLIP)
    return folder


@pytest.fixture
def as_a_reader(files, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "home", symlinks=True))


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name
)
def test_a_pages_python_runs_in_order(page, as_a_reader):
    frame = clip()[0]
    names = {"image": frame.image, "depth": frame.depth, "raw_depth": frame.depth, "stamp": 1.0}
    names |= dict.fromkeys(("camera", "image_camera", "depth_camera"), frame.camera)
    names |= {
        "rotation": np.eye(3),
        "translation": np.zeros(3),
        "camera_pose": np.eye(4),
        "__name__": "manual",
    }
    for block in blocks(page, "python"):
        for module in INSTALLED_WITH_ROS:
            if module in block:
                pytest.importorskip(module)
        exec(compile(block, page, "exec"), names)


@pytest.mark.parametrize("command", commands())
def test_a_command_is_understood(command, as_a_reader):
    words = [each for word in shlex.split(command) for each in sorted(glob.glob(word)) or [word]]
    if {"--version", "--help"} & set(words):
        with pytest.raises(SystemExit, match="0"):
            main(words)
        return
    _parser().parse_args(words)
    has_input = words[0] == "demo" or (
        words[0] in ("run", "eval") and words[1].startswith(("my_bag", "bags/", "photo"))
    )
    if has_input and not NEEDS_MORE.search(command):
        assert main(words) == 0


def test_links_lead_somewhere():
    def anchors(page):
        titles = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.M)
        return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}

    broken = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert not broken
