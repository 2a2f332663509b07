import io
import pickle
import zipfile

import numpy as np
import pytest
from scenes import arrays, clip

from rgbd_face_landmarks import FaceTracker, ModelError
from rgbd_face_landmarks.model import storage
from rgbd_face_landmarks.model.storage import SHIPPED, flatten, load_model, save_model


@pytest.fixture(scope="module")
def small(model):
    """A whole model that is quick to write."""
    level = model.landmarker.views[0].cascades[0][0]
    ferns = level.ferns._make([*(array[:, :4].copy() for array in level.ferns[:3]), level.ferns.basis])
    views = (model.landmarker.views[1]._replace(cascades=((level._replace(ferns=ferns),),)),)
    return model._replace(landmarker=model.landmarker._replace(views=views))


def write(path, arrays):
    np.savez(path, **({"format_version": 2} | arrays))
    return path


def test_the_shipped_model_is_small_enough():
    assert SHIPPED.stat().st_size <= 30_000_000


def test_a_saved_model_comes_back_whole(small, tmp_path):
    save_model(small, tmp_path / "é model.npz")
    before, after = flatten(small), flatten(load_model(tmp_path / "é model.npz"))
    assert before.keys() == after.keys()
    assert all(np.array_equal(before[key], after[key]) for key in before)


def test_a_failed_save_leaves_the_earlier_model(small, tmp_path, monkeypatch):
    def interrupted(file, **_):
        file.write(b"PK")
        raise KeyboardInterrupt

    (tmp_path / "model.npz").write_bytes(b"earlier")
    monkeypatch.setattr(np, "savez_compressed", interrupted)
    with pytest.raises(KeyboardInterrupt):
        save_model(small, tmp_path / "model.npz")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"earlier"]


def test_missing_cut_and_later_files_name_their_cause(tmp_path):
    (tmp_path / "cut.npz").write_bytes(SHIPPED.read_bytes()[:100_000])
    write(tmp_path / "later.npz", {"format_version": 3})
    for name, cause in (
        ("none.npz", "no model file"),
        ("cut.npz", "not a usable"),
        ("later.npz", "format 3"),
    ):
        with pytest.raises(ModelError, match=cause):
            load_model(tmp_path / name)


class Touches:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def test_a_model_cannot_run_code(tmp_path):
    payload = np.array([Touches(tmp_path / "ran")], dtype=object)
    (tmp_path / "pickle.npz").write_bytes(pickle.dumps(payload))
    for path in (write(tmp_path / "object.npz", {"landmarker.starts": payload}), tmp_path / "pickle.npz"):
        with pytest.raises(ModelError):
            load_model(path)
    assert not (tmp_path / "ran").exists()


def test_a_file_that_unpacks_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(storage, "MAX_MODEL_BYTES", 1_000_000)
    with pytest.raises(ModelError, match="limit of 1 MB"):
        load_model()


def test_a_header_that_claims_a_huge_array_is_refused(tmp_path):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        header, {"descr": "<f8", "fortran_order": False, "shape": (10**7, 10**7)}
    )
    with zipfile.ZipFile(tmp_path / "huge.npz", "w") as archive:
        archive.writestr("format_version.npy", header.getvalue())
    with pytest.raises(ModelError):
        load_model(tmp_path / "huge.npz")


def test_every_array_is_needed_in_its_own_shape_and_type(small, tmp_path):
    arrays = flatten(small)
    for key, array in arrays.items():
        broken = [{name: arrays[name] for name in arrays if name != key}, arrays | {key: np.array("text")}]
        if array.ndim:
            broken += [
                arrays | {key: wrong} for wrong in (array[None], array[..., :-1], array.astype(np.int32))
            ]
        for variant in broken:
            with pytest.raises(ValueError):
                storage.check_model(storage.unflatten(storage.Model, variant))


@pytest.mark.parametrize(
    ("key", "place", "value"),
    [
        ("landmarker.mirror", 3, 68),
        ("landmarker.views.0.cascades.0.0.anchors", (0, 0), 68),
        ("landmarker.views.0.cascades.0.0.ferns.pairs", (0, 0, 0, 0), 60_000),
        ("landmarker.views.0.cascades.0.0.grey_probes", (), 60_000),
        ("landmarker.views.0.cascades.0.0.offsets", (0, 0, 0), np.nan),
        ("image_pose.rectangles", (0, 2), 200),
        ("image_pose.channel", (), 2),
        ("detector.forest.nodes", (0, 1, 5), 1),
        ("detector.forest.nodes", (0, 0, 5), 32_000),
        ("detector.forest.nodes", (0, 1, 5), -32_000),
        ("detector.verifier.ferns.pairs", (0, 0, 0, 1), 60_000),
    ],
)
def test_indices_that_point_nowhere_are_refused(small, tmp_path, key, place, value):
    arrays = flatten(small)
    arrays[key] = arrays[key].copy()
    arrays[key][place] = value
    with pytest.raises(ModelError):
        load_model(write(tmp_path / "model.npz", arrays))


def test_damaged_bytes_are_refused_or_harmless(small, tmp_path):
    tiny = storage.Model(small.landmarker)
    save_model(tiny, tmp_path / "whole.npz")
    whole, rng, refused = np.fromfile(tmp_path / "whole.npz", np.uint8), np.random.default_rng(0), 0
    for _ in range(300):
        damaged = whole.copy()
        # Headers and the directory, at the ends, are where a checksum does not help.
        damaged[rng.integers(-1500, 300, 2)] = rng.integers(256, size=2)
        damaged.tofile(tmp_path / "damaged.npz")
        try:
            loaded = flatten(load_model(tmp_path / "damaged.npz"))
        except ModelError:
            refused += 1
        else:
            assert all(np.array_equal(array, loaded[key]) for key, array in flatten(tiny).items())
    assert refused > 150


def test_a_format_1_file_keeps_its_own_stages_and_takes_the_rest_from_the_shipped_model(model, tmp_path):
    later = ("sight.", "features.", "decision.", "shares.")
    own = {key: array for key, array in flatten(model).items() if not key.startswith(later)}
    own["detector.forest.min_mass"] = np.array(0.9)
    loaded = load_model(write(tmp_path / "whole.npz", own | {"format_version": 1}))
    assert all(np.array_equal(array, flatten(loaded)[key]) for key, array in own.items())
    assert loaded.shares == (1, 1)
    faces, expected = (FaceTracker(each).detect(*arrays(clip()[0])) for each in (loaded, model))
    assert len(faces) == 2 and np.abs(faces[0].landmarks - expected[0].landmarks)[17:].mean() < 1

    own = {key: array for key, array in own.items() if key.startswith("landmarker.")}
    loaded = load_model(write(tmp_path / "landmarks.npz", own | {"format_version": 1}))
    assert loaded.sight is None
    assert (
        np.abs(FaceTracker(loaded).align(clip()[0].image, faces[0].box) - faces[0].landmarks)[17:].mean()
        < 1.5
    )
