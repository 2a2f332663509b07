import numpy as np

from rgbd_face_landmarks.training import workshop


def test_large_rows_come_back_whole_from_a_file_that_has_no_name(tmp_path, monkeypatch):
    monkeypatch.setattr(workshop, "LARGEST_IN_MEMORY", 10)
    rows = workshop.cached_rows(tmp_path, 5, 2, lambda span: {"square": np.square(span)})["square"]
    assert type(rows) is np.ndarray and isinstance(rows.base, np.memmap) and rows.flags.writeable
    assert rows.tolist() == [0, 1, 4, 9, 16] and len(list(tmp_path.iterdir())) == 3
