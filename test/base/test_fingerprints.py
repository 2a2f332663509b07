import pytest

from rgbd_face_landmarks.base import fingerprints

FILES = {
    "stage.py": "from .parts import fit\nimport numpy\n",
    "parts/__init__.py": "",
    "parts/fit.py": "def fit():\n    from ..deep import GAIN\n    return GAIN\n",
    "deep.py": "GAIN = 1\n",
    "labels.py": "COUNT = 1\n",
}


@pytest.fixture
def fingerprint(tmp_path, monkeypatch):
    monkeypatch.setattr(fingerprints, "_ROOT", tmp_path)

    def of(edits):
        for name, source in (FILES | edits).items():
            (file := tmp_path / "rgbd_face_landmarks" / name).parent.mkdir(exist_ok=True)
            file.write_text(source)
        fingerprints._read.cache_clear()
        return fingerprints.source_fingerprint("rgbd_face_landmarks.stage")

    yield of
    fingerprints._read.cache_clear()


def test_only_code_that_a_module_reaches_counts(fingerprint):
    first = fingerprint({})
    assert fingerprint({"deep.py": "GAIN = 2\n"}) != first
    assert fingerprint({"deep.py": '"""Words."""\n\nGAIN = (1)  # more words\n'}) == first
    assert fingerprint({"labels.py": "COUNT = 2\n"}) == first


def test_a_misspelt_module_is_refused():
    with pytest.raises(ValueError, match="not a module"):
        fingerprints.source_fingerprint("rgbd_face_landmarks.nowhere")
