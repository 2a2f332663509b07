import csv
import json

import cv2
import numpy as np

from rgbd_face_landmarks.cli.main import main
from rgbd_face_landmarks.training.assets import face_kit, preparing
from rgbd_face_landmarks.training.assets.pictures import listed_pictures

SQUARE = np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0.5]])


def write_obj(path, vertices):
    lines = [f"v {x} {y} {z}" for x, y, z in vertices]
    path.write_text(
        "\n".join([*lines, "vt 0 0", "usemtl skin", "f 1/1 2/1 3/1 4/1", "usemtl eye", "f 2 3 4"])
    )


def test_meshes_become_offsets_and_triangles(tmp_path):
    (tmp_path / "vertex_indices.json").write_text(
        json.dumps({"expressions": ["jaw"], "idx_to_landmark_verts": [3]})
    )
    for shift, name in enumerate(["generic_neutral_mesh", "identity000", "jaw", *face_kit.MORE_EXPRESSIONS]):
        write_obj(tmp_path / f"{name}.obj", SQUARE + shift)
    face_kit.pack_face_kit(tmp_path, tmp_path / "kit.npz")
    kit = np.load(tmp_path / "kit.npz")
    assert kit["triangles"].tolist() == [[0, 1, 2], [0, 2, 3], [1, 2, 3]]
    assert kit["triangle_material"].tolist() == [0, 0, 1] and (kit["neutral"] == SQUARE).all()
    assert (kit["identity"] == 1).all() and kit["expression"][:, 0, 0].tolist() == [2, 3, 4, 5, 6]


def test_pictures_are_found_cut_and_credited_and_the_missing_are_counted(tmp_path, capsys):
    portrait = np.zeros((1350, 1350, 3), np.uint8)
    portrait[115:-115, 115:-115] = 200
    originals = {
        "london/unzipped/neutral_front/001_03.jpg": portrait,
        "fairface/train/1000.jpg": portrait[200:424, 200:424],
        "fairface/val/10001.jpg": portrait[:224, :224],
    }
    for name, image in originals.items():
        (tmp_path / name).parent.mkdir(parents=True)
        cv2.imwrite(str(tmp_path / name), image)
    (tmp_path / preparing.FAIRFACE_LABELS).write_text("file,age\ntrain/1000.jpg,30\ntrain/0.jpg,5\n")
    out = tmp_path / "assets"
    assert main(["assets", str(tmp_path), str(out)]) == 1
    assert "10849 in fairface/, 1019 in london/" in capsys.readouterr().err
    cut = cv2.imread(str(out / "london/neutral_front/001_03.jpg"))
    assert cut.shape == (448, 448, 3) and cut.min() > 180
    assert cv2.imread(str(out / "fairface/train/1000.jpg")).shape == (160, 160, 3)
    assert (out / preparing.FAIRFACE_LABELS).read_text().split() == ["file,age", "train/1000.jpg,30"]
    with (out / "credits.csv").open(encoding="utf-8") as file:
        assert [row["source"][:8] for row in csv.DictReader(file)] == ["FairFace", "Face Res"]


def test_the_list_is_that_of_the_training_assets(train_data):
    present = {path.relative_to(train_data).as_posix() for path in train_data.rglob("*.jpg")}
    assert {picture.file for picture in listed_pictures()} == present
