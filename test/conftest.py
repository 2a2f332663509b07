"""Real recordings may not be redistributed. RGBD_FACES_DATA names the folder that holds eval/ and train/."""

import os
from pathlib import Path

import pytest


def data_folder(name):
    root = os.environ.get("RGBD_FACES_DATA")
    if not root:
        pytest.skip(f"needs real data: set RGBD_FACES_DATA to the folder that holds {name}/")
    folder = Path(root, name).resolve()
    if not folder.is_dir():
        pytest.skip(f"needs real data: {folder} does not exist")
    return folder


@pytest.fixture(scope="session")
def eval_data():
    return data_folder("eval")


@pytest.fixture(scope="session")
def train_data():
    return data_folder("train")
