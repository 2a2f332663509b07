import runpy
from pathlib import Path

import cv2
import drivers
import numpy as np
import pytest

from rgbd_face_landmarks.cli.options import DEMO_CLIP
from rgbd_face_landmarks.sources.folders.plain import read_folder

pd = pytest.importorskip("pandas")
EXAMPLE = runpy.run_path(Path(__file__).parents[2] / "examples" / "blink_rates.py")


def test_blinks_are_counted_over_the_time_that_the_eyes_were_seen():
    right, left = eyes = np.ones((2, 1801))
    eyes[:, 100:106] = eyes[:, 200:206] = 0.5, 0.3, 0.45, 0.1, 0.35, 0.6  # two blinks, each with a flutter
    left[300:305] = 0  # a wink
    eyes[:, 400:460] = 0  # a doze
    eyes[:, 901:] = np.nan  # the dark
    columns = {"source": "a", "id": 1, "stamp": np.arange(1801) / 30}
    rates = EXAMPLE["blink_rates"](
        pd.DataFrame(columns | {"eye_openness_right": right, "eye_openness_left": left})
    )
    assert rates.loc["a", 1].tolist() == pytest.approx([2, 30, 4])


def test_bags_become_a_table_and_a_plot_though_one_is_broken(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frames, stamps = read_folder(DEMO_CLIP), 100 + np.arange(4) / 30
    messages = [(stamp, drivers.PLAIN.messages(frames[index], stamp)) for index, stamp in enumerate(stamps)]
    for name in ("monday", "friday"):
        drivers.write_bag(tmp_path / name, [], messages)
    Path("broken.mcap").write_text("no bag")
    EXAMPLE["main"](["monday", "broken.mcap", "friday"])
    assert set(pd.read_csv("blink_rates.csv").source) == {"monday", "friday"}
    assert cv2.imread("blink_rates.png").std() > 0
