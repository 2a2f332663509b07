import pytest

from rgbd_face_landmarks import FaceTracker
from rgbd_face_landmarks.model.storage import load_model


@pytest.fixture(scope="session")
def model():
    return load_model()


@pytest.fixture
def tracker(model):
    return FaceTracker(model)
