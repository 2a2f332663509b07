"""The network kernels, against plain numpy, OpenCV and PyTorch."""

import cv2
import numpy as np
import pytest

from rgbd_face_landmarks.engine.networks.running import run
from rgbd_face_landmarks.engine.networks.sampling import sample
from rgbd_face_landmarks.engine.shot import picture_of
from rgbd_face_landmarks.model.network import check_network, pack_network

LAYERS = [(4, 3, 2, 16), (3, 2, 1, 32), (3, 3, 2, 16)]


def test_a_network_is_its_convolutions():
    rng = np.random.default_rng(0)
    pixels = expected = rng.normal(size=(31, 26, 3)).astype(np.float32)
    weights = []
    for index, (rows, columns, stride, channels) in enumerate(LAYERS):
        taps, bias = (
            rng.normal(0, 0.1, (rows, columns, expected.shape[2], channels)),
            rng.normal(size=channels),
        )
        weights.append((taps, bias))
        patches = np.lib.stride_tricks.sliding_window_view(expected, (rows, columns), (0, 1))
        expected = np.einsum("yxcij,ijco->yxo", patches[::stride, ::stride], taps) + bias
        expected = np.maximum(expected, 0) if index < 2 else expected
    network = pack_network(pixels.shape, [layer[2] for layer in LAYERS], weights)
    assert check_network(network, 3, 16) == expected.shape[:2]
    assert run(network, pixels) == pytest.approx(expected, abs=3e-3)
    with pytest.raises(ValueError, match="number of weights"):
        check_network(network._replace(weights=network.weights[1:]), 3, 16)


def test_a_trained_network_runs_as_it_did_in_pytorch():
    torch = pytest.importorskip("torch")
    from rgbd_face_landmarks.training.learners.network import Learner, Schedule

    rng, learner = np.random.default_rng(0), Learner((14, 12, 3), LAYERS, 0, 1)

    def batches():
        while True:
            level = rng.normal(size=(16, 1, 1, 1)).astype(np.float32)
            yield {"pixels": level + rng.normal(0, 0.3, (16, 14, 12, 3)).astype(np.float32), "level": level}

    def loss(outputs, batch):
        return {"level": (outputs - batch["level"]).abs().mean()}

    network, batch = learner.learn(batches(), loss, Schedule(200, rate=0.01), "test"), next(batches())
    ours = np.stack([run(network, pixels) for pixels in batch["pixels"]])
    theirs = learner.module.eval()(torch.from_numpy(batch["pixels"]).permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
    assert ours == pytest.approx(theirs.detach().numpy(), abs=3e-3)
    assert np.abs(ours - batch["level"]).mean() < 0.3


def test_a_view_is_opencvs_warp_whatever_the_order_of_red_and_blue():
    image = cv2.blur(np.random.default_rng(0).integers(256, size=(40, 50, 3), dtype=np.uint8), (3, 3))
    warp, flags = cv2.getRotationMatrix2D((10, 20), 25, 1.3), cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    warped = cv2.warpAffine(image.astype(np.float32), warp, (48, 32), None, flags, cv2.BORDER_REPLICATE)
    blue, green, red = np.moveaxis(warped, 2, 0)
    expected = np.dstack([(red + 2 * green + blue) / 4, abs(red - blue), green - (red + blue) / 2])
    for pixels in (image, image[..., ::-1].copy()):
        for channels in (3, 1):
            view = np.empty((32, 48, channels), np.float32)
            sample(pixels, warp, view)
            assert view == pytest.approx(expected[..., :channels], abs=2.5)


def test_the_usual_layouts_of_an_image_are_not_copied():
    bgra = np.random.default_rng(0).integers(256, size=(6, 8, 4), dtype=np.uint8)
    bgr = bgra[..., :3].copy()
    for image in (bgra, bgra[..., :3], bgra[..., 2::-1], bgr, bgr[..., ::-1]):
        assert np.shares_memory(picture_of(image), image)
        assert np.array_equal(picture_of(image)[..., :3], bgr)
