import codecs
import pickle
from contextlib import suppress

import numpy as np
import pytest
from recordings import CAMERA_YAML, color, damaged, depth, save, write_biwi, write_folder

from rgbd_face_landmarks.datasets import read_dataset

POINTS = np.column_stack([np.arange(10, 40, 2), np.arange(30, 15, -1)])
LIDF_LINE = "{} 10 38 16 30 " + " ".join(map(str, POINTS.ravel())) + "\n"
PTS = "version: 1\nn_points:  3\n{\n11 21\n31.5 21\n21 41\n}\n"
TABLE = """\
image,depth,person,x0,y0,x1,y1,head_x,head_y,head_z,yaw_deg,pitch_deg,roll_deg
color/0.png,depth/0.png,a,10.5,20,30,25,0.1,0,0.9,90,0,0
color/1.png,depth/1.png,b,11,21,31,26,,,,,,
"""


def write_lidf(folder):
    for name in ("first person/0", "first person/1", "second/0"):
        save(folder / f"{name}_depth.png", depth(0))
        save(folder / f"{name}_long_exposure_infrared.png", depth(1))
        with (folder / "labels.txt").open("a") as labels:
            labels.write(LIDF_LINE.format(name))
    return folder / "labels.txt"


def write_pts(folder):
    for name in ("helen/face_10", "helen/face_9"):
        save(folder / f"{name}.JPG", color(0))
        (folder / f"{name}.pts").write_text(PTS)
    return folder / "helen/face_9.pts"


def write_table(folder):
    (write_folder(folder) / "labels.csv").write_text(TABLE)
    return folder / "labels.csv"


def write_poses(folder):
    return write_biwi(folder / "01") / "frame_00004_pose.txt"


def labels_of(folder):
    names = ("name", "person", "landmarks", "box", "position", "rotation")
    return [[np.asarray(getattr(each, name)).tolist() for name in names] for each in read_dataset(folder)]


def test_lidf(tmp_path):
    write_lidf(tmp_path)
    samples = read_dataset(tmp_path)
    assert [sample.person for sample in samples] == ["first person", "first person", "second"]
    assert samples[0].box == (10, 16, 38, 30) and np.array_equal(samples[0].landmarks, POINTS)
    assert (samples[0].camera.fx, samples[0].camera.cx) == (365, 31.5)
    image, distances = pickle.loads(pickle.dumps(samples[0])).load()
    assert np.array_equal(image, depth(1)) and np.array_equal(distances, depth(0))


def test_pts_files_count_from_one(tmp_path):
    write_pts(tmp_path)
    (tmp_path / "helen" / "loop").symlink_to(tmp_path)
    first, second = read_dataset(tmp_path)
    assert (first.name, second.name) == ("helen/face_9", "helen/face_10")
    assert first.landmarks.tolist() == [[10, 20], [30.5, 20], [20, 40]] and first.box == (10, 20, 30.5, 40)
    assert first.load()[1] is None and first.camera is None


def test_the_whole_biwi_database_with_its_masks(tmp_path):
    for sequence in ("03", "15"):
        write_biwi(tmp_path / "hpdb" / sequence)
    (tmp_path / "hpdb" / "03.obj").write_text("")
    save(tmp_path / "head_pose_masks/15/frame_00004_depth_mask.png", np.uint8(255) * (depth(4) > 2000))
    samples = read_dataset(tmp_path)
    assert [(sample.sequence, sample.person) for sample in samples[1:3]] == [("03", "03"), ("15", "03")]
    assert [sample.load_mask is not None for sample in samples] == [False, False, False, True]
    assert np.array_equal(samples[3].load_mask(), depth(4) > 2000)
    assert read_dataset(tmp_path / "hpdb" / "15")[1].load_mask is not None
    assert samples[0].position == pytest.approx([0.01, 0.02 - 0.036, 0.9 - 0.038])
    assert samples[0].rotation[:, 0].tolist() == [0, 0, -1]  # looks at the camera


def test_a_table_of_landmarks_and_poses(tmp_path):
    write_table(tmp_path)
    first, second = read_dataset(tmp_path)
    assert first.landmarks.tolist() == [[10.5, 20], [30, 25]] and first.position.tolist() == [0.1, 0, 0.9]
    assert first.rotation[:, 0] == pytest.approx([1, 0, 0])  # the person's left is the image's right
    assert (second.person, second.position, second.rotation) == ("b", None, None)


@pytest.mark.parametrize("write", [write_lidf, write_pts, write_table, write_poses])
def test_windows_line_ends_and_blank_lines_change_nothing(tmp_path, write):
    file = write(tmp_path)
    clean = labels_of(tmp_path)
    file.write_bytes(codecs.BOM_UTF8 + b"\r\n" + file.read_bytes().replace(b"\n", b" \r\n\r\n"))
    assert labels_of(tmp_path) == clean


@pytest.mark.parametrize(
    "text",
    [
        TABLE.replace(",", ";"),
        TABLE.replace(",", ";").replace("10.5", "10,5").replace("0.1;", "0,1;").replace("0.9", "0,9"),
        TABLE.replace(",", "\t"),
        TABLE.replace("roll_deg", "roll_deg,remarks").replace("90,0,0", '90,0,0,"blurred, dark"'),
        TABLE.replace(",", ", "),
        TABLE.replace("image", "Image").replace("yaw_deg", "Yaw Deg"),
        "My faces,,,\n,,,\n" + TABLE.replace("\n", ",,\n") + ",,,,\n",
        "sep=,\n" + TABLE.replace(",,,,,,", "").replace("color/0.png", '"color/0.png"'),
    ],
)
def test_a_table_as_spreadsheets_save_it(tmp_path, text):
    file = write_table(tmp_path)
    clean = labels_of(tmp_path)
    file.write_text(text)
    assert labels_of(tmp_path) == clean


@pytest.mark.parametrize(
    ("write", "old", "new", "message"),
    [
        (write_lidf, "second/0", "third/0", r"labels.txt:3: .*third/0_depth.png: no such file"),
        (write_lidf, "/1 10 38", "/1 10 3B", r"labels.txt:2: '3B' is not a number"),
        (write_lidf, "second/0 10", "second/0", r"labels.txt:3: expected a name and 34 numbers"),
        (write_lidf, "second/0 10 38", "second/0 38 10", r"labels.txt:3: the box .* is empty"),
        (write_lidf, " 16 30 ", " nan 30 ", r"labels.txt:1: .*\n.*labels.txt:2: .*\n.*labels.txt:3: "),
        (write_pts, "31.5 21", "31,5 21", r"face_9.pts:5: '31,5' is not a number"),
        (write_pts, "31.5 21\n", "", r"face_9.pts: n_points is 3, but 2 points follow"),
        (write_pts, "1\n}\n", "", r"face_9.pts: cut short"),
        (write_pts, "3\n{\n", "4\n{\n5 5\n", r"differ in their number of landmarks"),
        (write_poses, "0 1 0", "0 -1 0", r"00004_pose.txt: .* is not a rotation"),
        (write_poses, "10 20 900", "0.01 0.02 0.9", r"00004_pose.txt: .*in front of the camera"),
        (write_table, "yaw_deg", "yaw", r"labels.csv:1: unknown column 'yaw'; did you mean 'yaw_deg'"),
        (write_table, "x0,y0", "x2,y2", r"labels.csv:1: column 'x0' is missing"),
        (write_table, "x1", "x0", r"labels.csv:1: column 'x0' is there twice"),
        (write_table, "10.5,20", "10,5,20", r"labels.csv:2: has 14 cells"),
        (write_table, "11,21", "11,", r"labels.csv:3: column 'y0' is empty"),
        (write_table, "0.1,0,0.9", "100,0,900", r"labels.csv:2: 3-D labels must be in metres"),
        (write_table, "11,21,31,26", "0.2,0.4,0.5,0.6", r"labels.csv:3: .*give them in pixels"),
        (write_table, "11,21,31,26", "110,210,310,260", r"labels.csv:3: .*outside the 64x48 image"),
        (write_table, "color/1.png", "color/7.png", r"labels.csv:3: .*7.png: no such file"),
    ],
)
def test_a_bad_label_is_reported_with_its_file_and_line(tmp_path, write, old, new, message):
    file = write(tmp_path)
    file.write_text(file.read_text().replace(old, new))
    with pytest.raises(ValueError, match=message):
        read_dataset(tmp_path)


@pytest.mark.parametrize(
    ("write", "pattern"), [(write_pts, "*.JPG"), (write_lidf, "*red.png"), (write_poses, "*.bin")]
)
def test_an_image_that_was_cut_short_is_found_before_training(tmp_path, write, pattern):
    write(tmp_path)
    file = next(tmp_path.rglob(pattern))
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    with pytest.raises(ValueError, match=file.name):
        read_dataset(tmp_path)


def test_folders_that_are_no_data_set(tmp_path):
    (tmp_path / "camera.yaml").write_text(CAMERA_YAML)
    with pytest.raises(ValueError, match="no labels found"):
        read_dataset(tmp_path)
    write_lidf(tmp_path / "train")
    with pytest.raises(ValueError, match=r"name one of .*train"):
        read_dataset(tmp_path)
    with pytest.raises(ValueError, match="no such folder"):
        read_dataset(tmp_path / "tarin")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("write", [write_lidf, write_pts, write_table, write_poses])
def test_damaged_labels_give_finite_samples_or_a_value_error(tmp_path, write):
    file = write(tmp_path)
    rng, clean = np.random.default_rng(0), file.read_bytes()
    for _ in range(200):
        file.write_bytes(damaged(clean, rng))
        with suppress(ValueError):
            for sample in read_dataset(tmp_path):
                labels = (sample.landmarks, sample.box, sample.position, sample.rotation)
                assert all(np.isfinite(label).all() for label in labels if label is not None)


def test_the_real_sets(eval_data):
    counts = {name: len(read_dataset(eval_data / name)) for name in ("lidf/test", "300w_common", "biwi")}
    assert counts == {"lidf/test": 324, "300w_common": 554, "biwi": 575}


def test_the_real_sellion_lies_on_the_recorded_surface(eval_data):
    sample = read_dataset(eval_data / "biwi/01")[0]
    column, row = sample.camera.depth_camera.project(sample.position).round().astype(int)
    assert sample.load()[1][row, column] / 1000 == pytest.approx(sample.position[2], abs=0.015)
