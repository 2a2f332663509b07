import pytest

from rgbd_face_landmarks.engine.tracking.clock import Clock


def restarts(stamps, longest_gap=1.2):
    clock = Clock()
    return [n for n, stamp in enumerate(stamps) if clock.advance(stamp, longest_gap) is None]


def at_30_hz(*frames, start=1.7e9):
    return [0.0 if frame is None else start + frame / 30 for frame in frames]


@pytest.mark.parametrize(
    "stamps",
    [
        at_30_hz(0, 1, 2, None, 4, 5),
        at_30_hz(None, 1, 2, 3),
        at_30_hz(0, 1, 2, 3, 6, 4, 5, 7, 8, 11, 9, 10),
        at_30_hz(0, 0, 0, 1, 1),
        [0.0] * 5,
        [0.0, 2.0, 4.0, 6.1, 8.0, 4.0, 10.0],
    ],
)
def test_odd_stamps_go_on(stamps):
    assert restarts(stamps) == [0]


@pytest.mark.parametrize("jump", [-40, 60, 108_000])
def test_a_loop_a_seek_and_a_gap_start_afresh(jump):
    assert restarts(at_30_hz(50, 51, 52, 52 + jump, 53 + jump)) == [0, 3]


def test_a_gap_within_the_memory_is_only_a_long_interval():
    assert restarts(at_30_hz(0, 1, 2, 200), longest_gap=10) == [0]


def test_a_very_slow_stream_is_learned():
    assert restarts([1.0, 6.0, 11.0, 16.0]) == [0, 1]
