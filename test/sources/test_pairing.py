from types import SimpleNamespace

import numpy as np
import pytest
import wire

from rgbd_face_landmarks.sources.messages import pairing
from rgbd_face_landmarks.sources.messages.pairing import Pairer
from rgbd_face_landmarks.sources.messages.stamps import seconds


def stream(name, count=30, rate=30, offset=0.0, delay=0.0, start=100.0, stamped=True):
    """(arrival, stream, message) for each frame; the message knows its number."""
    times = start + np.arange(count) / rate + offset
    return [
        (
            time + delay,
            name,
            SimpleNamespace(header=wire.header(time * stamped), number=number, data=bytes(100)),
        )
        for number, time in enumerate(times)
    ]


def pairs(pairer, *streams):
    events = sorted((event for events in streams for event in events), key=lambda event: event[0])
    found = [getattr(pairer, f"add_{name}")(message, arrival) for arrival, name, message in events]
    return [pair for pair in found if pair]


def numbers(found):
    return [(pair.image.number, pair.depth.number) for pair in found]


SAME = [(number, number) for number in range(30)]


@pytest.mark.parametrize("delay", [-0.1, 0.0, 0.02, 0.2, 0.5, -1.9])
@pytest.mark.parametrize("offset", [0.0, 0.001, -0.009, 0.014])
def test_nearest_stamps_pair_however_late_one_stream_is(offset, delay):
    assert numbers(pairs(Pairer(), stream("image"), stream("depth", offset=offset, delay=delay))) == SAME


def test_an_offset_past_half_a_frame_pairs_with_the_neighbour():
    found = pairs(Pairer(), stream("image"), stream("depth", offset=0.02))
    assert numbers(found) == [(number + 1, number) for number in range(29)]


def test_a_lost_frame_does_not_steal_its_neighbour():
    images, depths = stream("image"), stream("depth", offset=0.001)
    del images[11], depths[10]
    assert numbers(pairs(Pairer(), images, depths)) == SAME[:10] + SAME[12:]


def test_unequal_rates():
    found = pairs(Pairer(), stream("image", count=10, rate=30, delay=0.05), stream("depth", rate=90))
    assert numbers(found) == [(number, 3 * number) for number in range(10)]


def test_a_slow_camera_gets_a_wider_tolerance():
    assert (
        numbers(pairs(Pairer(), stream("image", rate=10), stream("depth", rate=10, offset=0.04)))[-28:]
        == SAME[2:]
    )


def test_zero_stamps_pair_by_arrival_under_the_other_stamp():
    found = pairs(Pairer(), stream("image", stamped=False)[1:], stream("depth", delay=0.004))
    assert numbers(found) == SAME[1:]
    assert seconds(found[0].stamp) == pytest.approx(100 + 1 / 30)
    assert pairs(Pairer(), stream("image", stamped=False), stream("depth", stamped=False))[0].stamp is None


def test_different_clocks_are_measured_and_can_be_overridden():
    streams = stream("image"), stream("depth", offset=5.0, delay=-5.0)
    pairer = Pairer()
    assert not pairs(pairer, *streams)
    assert pairer.smallest_miss == pytest.approx(5, abs=1)
    assert numbers(pairs(Pairer(by_arrival=True), *streams)) == SAME


def test_pairing_survives_a_loop_with_a_queue_full_of_leftovers():
    pairer = Pairer()
    pairs(pairer, stream("image", count=60), stream("depth"))
    assert numbers(pairs(pairer, stream("image"), stream("depth", delay=0.05))) == SAME


def test_a_lost_stream_builds_no_backlog_and_is_counted(monkeypatch):
    live = Pairer()
    assert not pairs(live, stream("image", count=1000))
    assert len(live.images.waiting) <= 61 and live.unpaired == (1000 - len(live.images.waiting), 0)
    monkeypatch.setattr(pairing, "MOST_WAITING_BYTES", 1000)
    patient = Pairer(patience=np.inf)
    found = pairs(patient, stream("image", count=100), stream("depth", count=100, delay=60))
    assert [pair.image.number for pair in found] == list(range(90, 100))
    assert patient.unpaired == (90, 90) and patient.images.overflowed


def test_a_message_out_of_order_costs_no_other():
    images = stream("image")
    images[5], images[6] = (images[5][0], *images[6][1:]), (images[6][0], *images[5][1:])
    assert numbers(pairs(Pairer(), images, stream("depth", delay=0.5))) == SAME


def test_of_stalled_stamps_the_newest_wins():
    frozen = {"rate": 1e12, "count": 3}
    assert numbers(pairs(Pairer(), stream("image", **frozen), stream("depth", delay=1, **frozen))) == [(2, 0)]
