import gzip
import os
import resource
import shutil
import sqlite3
import tempfile
import tracemalloc
from contextlib import closing, suppress

import lz4.frame
import numpy as np
import pytest
import wire
import yaml
from recordings import BAG_FORMATS, CAMERA_YAML, Bag, color, damaged, depth, storage_file

from rgbd_face_landmarks.sources import compression as bag_compression
from rgbd_face_landmarks.sources.messages.assembler import StreamSettings
from rgbd_face_landmarks.sources.options import SourceOptions
from rgbd_face_landmarks.sources.recording import open_recording


def read(path, **options):
    warnings = []
    with open_recording(path, SourceOptions(**options), warnings.append) as recording:
        return list(recording), "\n".join(warnings)


def assert_frames(frames, numbers):
    assert [frame.stamp for frame in frames] == pytest.approx(
        [100 + number / 30 for number in numbers], abs=1e-6
    )
    for frame, number in zip(frames, numbers, strict=True):
        assert np.array_equal(frame.image, color(number)) and np.array_equal(frame.depth, depth(number))


@pytest.mark.parametrize("form", BAG_FORMATS)
def test_every_format_gives_every_frame(tmp_path, form):
    bag = Bag(form).camera(range(5), depth_frame="depth_optical")
    bag.transform(101, "optical", "depth_optical", 0.032)  # after the last image
    path = bag.write(tmp_path / "my bäg 100%")
    for source in {path, storage_file(path)}:
        frames, warnings = read(source)
        assert_frames(frames, range(5))
        rig = frames[0].camera
        assert (rig.image_camera.fx, rig.depth_camera.fx, rig.translation[0]) == (
            52.5,
            58,
            pytest.approx(0.032),
        )
        assert frames[0].frame_id == "optical" and not warnings


@pytest.mark.parametrize("form", ["mcap", "db3", "bag"])
def test_a_bag_written_topic_by_topic_is_read_in_time_order(tmp_path, form):
    bag = Bag(form).camera(range(30))
    bag.messages.sort(key=lambda message: message[0])
    assert_frames(read(bag.write(tmp_path))[0], range(30))


def test_split_files_are_read_in_order_even_without_metadata(tmp_path):
    (tmp_path / "split").mkdir()
    for part in (9, 10, 12):
        shutil.move(
            storage_file(Bag().camera([part]).write(tmp_path / f"{part}")), tmp_path / f"split/a_{part}.mcap"
        )
    frames, warnings = read(tmp_path / "split")
    assert_frames(frames, (9, 10, 12))
    assert "files are missing" in warnings
    shutil.copy(tmp_path / "split/a_9.mcap", tmp_path / "split/b.mcap")
    with pytest.raises(ValueError, match=r"several bags; name one of .*b.mcap"):
        read(tmp_path / "split")


@pytest.mark.parametrize("form", BAG_FORMATS)
def test_a_truncated_bag_gives_its_readable_frames_and_says_where_it_broke(tmp_path, form):
    path = Bag(form).camera(range(100)).write(tmp_path)
    file = storage_file(path)
    whole = file.read_bytes()
    for share in (0.9, 0.5):
        file.write_bytes(whole[: int(share * len(whole))])
        frames, warnings = read(path)
        assert 100 * share - 12 <= len(frames) <= 100 * share + 6
        assert_frames(frames, range(len(frames)))
        assert f"{file.name}: broken" in warnings and "can be read" in warnings


def test_a_ros1_bag_whose_recorder_was_killed(tmp_path):
    content = bytearray(Bag("bag").camera(range(2)).write(tmp_path).read_bytes())
    start = content.index(b"index_pos=") + 10
    content[start : start + 8] = bytes(8)
    # The open chunk states neither of its sizes yet, and nothing follows its messages.
    start = content.index(b"size=", content.index(b"compression=none")) + 5
    length = int.from_bytes(content[start + 4 : start + 8], "little")
    content[start : start + 8] = bytes(8)
    (tmp_path / "killed.bag.active").write_bytes(content[: start + 8 + length])
    frames, warnings = read(tmp_path / "killed.bag.active")
    assert_frames(frames, range(2))
    assert "not closed properly" in warnings


def test_messages_in_a_write_ahead_log_are_not_lost(tmp_path):
    file = storage_file(Bag("db3").camera(range(4)).write(tmp_path))
    with closing(sqlite3.connect(file, isolation_level=None)) as database:
        rows = database.execute("SELECT * FROM messages WHERE id > 8").fetchall()
        database.execute("DELETE FROM messages WHERE id > 8")
        database.execute("PRAGMA journal_mode=WAL")
        database.executemany("INSERT INTO messages VALUES (?, ?, ?, ?)", rows)
        shutil.copytree(file.parent, tmp_path / "killed")
    assert_frames(read(tmp_path / "killed")[0], range(4))


def test_damage_in_the_middle_costs_only_the_chunk(tmp_path):
    file = storage_file(Bag("bag-lz4").camera(range(30)).write(tmp_path))
    content = bytearray(file.read_bytes())
    start = content.index(b"\x04\x22\x4d\x18", len(content) // 2)
    content[start : start + 4] = bytes(4)
    file.write_bytes(content)
    frames, warnings = read(file)
    numbers = [round((frame.stamp - 100) * 30) for frame in frames]
    assert_frames(frames, numbers)
    assert 25 <= len(frames) < 30 and numbers[-1] == 29 and "broken after time 100." in warnings


@pytest.mark.parametrize("form", BAG_FORMATS)
def test_damaged_bags_give_frames_or_a_value_error(tmp_path, form):
    file = storage_file(Bag(form).camera(range(2)).write(tmp_path))
    rng, clean = np.random.default_rng(0), file.read_bytes()
    for _ in range(25):
        # Pixels are most of a bag; the structure is at its two ends.
        cut = int(rng.choice([300, 6000, len(clean) - 1500]))
        head, tail = clean[:cut], clean[cut:]
        file.write_bytes(damaged(head, rng) + tail if cut <= 6000 else head + damaged(tail, rng))
        with suppress(ValueError):
            assert len(read(file)[0]) <= 2


def test_a_chunk_past_the_limit_is_refused_before_it_is_unpacked(monkeypatch):
    monkeypatch.setattr(bag_compression, "MAX_CHUNK_BYTES", 1_000_000)
    packed = lz4.frame.compress(bytes(100_000_000))
    tracemalloc.start()
    for stated, cause in ((0, "past the limit"), (100_000_000, "past the limit"), (1000, "limit|states")):
        with pytest.raises(ValueError, match=cause):
            bag_compression.decompress("lz4", packed, stated)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 30_000_000


def test_an_unusable_frame_is_skipped_with_its_cause(tmp_path):
    bag = Bag().camera(range(3))
    bag.messages[5][2].encoding = "8UC1"
    frames, warnings = read(bag.write(tmp_path))
    assert_frames(frames, (0, 2))
    assert "depth encoding '8UC1'" in warnings


def test_unregistered_depth_is_never_taken_as_registered(tmp_path):
    path = Bag().camera(range(3), depth_frame="other").write(tmp_path)
    frames, warnings = read(path)
    assert not frames and "no transform" in warnings
    frames, _ = read(path, streams=StreamSettings(depth_to_image=[0.05, 0, 0, 0, 0, 0, 1]))
    assert frames[0].camera.translation[0] == 0.05


def test_a_calibration_file_stands_in_for_camera_info(tmp_path):
    path = Bag().camera(range(3), infos=False).write(tmp_path)
    assert "no camera info" in read(path)[1]
    (tmp_path / "camera.yaml").write_text(CAMERA_YAML)
    frames, _ = read(path, camera_file=tmp_path / "camera.yaml")
    assert_frames(frames, range(3))
    assert (frames[0].camera.fy, frames[0].camera.distortion[0]) == (53.5, 0.1)


def test_streams_on_different_clocks(tmp_path):
    bag = Bag().camera(range(5))
    for topic, _, message in bag.messages:
        message.header.stamp.sec += 7 * ("depth" in topic)
    path = bag.write(tmp_path)
    frames, warnings = read(path)
    assert not frames and "ms apart" in warnings and "--pair-by-arrival" in warnings
    assert_frames(read(path, streams=StreamSettings(pair_by_arrival=True))[0], range(5))


def split(tmp_path, names, listed=None):
    (folder := tmp_path / "split").mkdir()
    for number, name in enumerate(names):
        shutil.move(storage_file(Bag().camera([number]).write(tmp_path / f"{number}")), folder / name)
    if listed:
        (folder / "metadata.yaml").write_text(
            yaml.dump({"rosbag2_bagfile_information": {"relative_file_paths": listed}})
        )
    return folder


def test_lyrical_puts_the_number_first(tmp_path):
    names = [f"{9 + part}_my_walk_2026_05_02-13_32_{50 - part}.mcap" for part in range(3)]
    frames, warnings = read(split(tmp_path, names))
    assert_frames(frames, range(3))
    assert not warnings


def test_the_metadata_says_which_files_and_in_what_order(tmp_path):
    frames, warnings = read(
        split(tmp_path, ["z.mcap", "a.mcap", "other.mcap"], ["old/z.mcap", "gone.mcap", "a.mcap"])
    )
    assert_frames(frames, range(2))
    assert "missing, such as gone.mcap" in warnings and "not read, such as other.mcap" in warnings


def test_a_bag_may_have_more_files_than_can_be_open(tmp_path):
    folder = split(tmp_path, ["a_0.mcap"])
    for part in range(1, 150):
        shutil.copy(folder / "a_0.mcap", folder / f"a_{part}.mcap")
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (len(os.listdir("/dev/fd")) + 100, limits[1]))
    try:
        frames, warnings = read(folder)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert len(frames) == 150 and not warnings


def test_an_unpacked_bag_never_has_a_name_that_a_kill_could_leave(tmp_path, monkeypatch):
    path = Bag("db3-file").camera(range(2)).write(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    before = set(tmp_path.rglob("*"))
    with open_recording(path, SourceOptions(), pytest.fail) as recording:
        assert [set(tmp_path.rglob("*")) for _ in recording] == [before] * 2


def test_a_stream_that_was_recorded_late_loses_nothing(tmp_path):
    bag = Bag().camera(range(90))
    bag.messages = [
        (topic, at + 2.5 * ("depth/image" in topic), message) for topic, at, message in bag.messages
    ]
    frames, warnings = read(bag.write(tmp_path))
    assert_frames(frames, range(90))
    assert not warnings


def test_a_stream_that_stops_is_counted_aloud(tmp_path):
    bag = Bag().camera(range(40))
    bag.messages = [each for each in bag.messages if "color/image" not in each[0] or each[1] < 100.31]
    frames, warnings = read(bag.write(tmp_path))
    assert len(frames) == 10 and "30 of 40 on /camera/depth/image_raw had no partner" in warnings
    assert "/camera/color/image_raw ends 1.00 s early" in warnings


def test_a_depth_stream_that_failed_is_not_taken_for_a_camera_without_one(tmp_path):
    bag = Bag().camera(range(2))
    bag.messages = [each for each in bag.messages if "depth/image" not in each[0]]
    with pytest.raises(ValueError, match="--image-only"):
        read(path := bag.write(tmp_path))
    assert [frame.depth for frame in read(path, image_only=True)[0]] == [None, None]


def test_the_zstd_transport_with_camera_info_below_the_image(tmp_path):
    bag = Bag().camera(range(2))
    bag.messages = [
        (f"{topic}/zstd", at, wire.zstd(message, gzip.compress))
        if "image" in topic
        else (topic.replace("camera_info", "image_raw/camera_info"), at, message)
        for topic, at, message in bag.messages
    ]
    assert_frames(read(bag.write(tmp_path))[0], range(2))


def test_extrinsics_on_tf_hold_from_the_first_frame(tmp_path):
    bag = Bag().camera(range(3), depth_frame="depth_optical")
    bag.transform(101, "optical", "depth_optical", 0.032, "/tf")
    assert [frame.camera.translation[0] for frame in read(bag.write(tmp_path))[0]] == [0.032] * 3


def test_poses_are_interpolated_from_late_transforms_and_gaps_are_told(tmp_path):
    bag = Bag().camera(range(30))
    bag.transform(99, "base", "optical", 1.0)
    for step in range(6):  # back and forth, so that extrapolation would be wrong
        bag.transform(100 + step / 10, "odom", "base", step % 2, "/tf", late=0.4)
    frames, warnings = read(bag.write(tmp_path), streams=StreamSettings(tracking_frame="odom"))
    assert_frames(frames, range(30))
    expected = 1 + np.interp(np.arange(16), np.arange(6) * 3, np.arange(6) % 2)
    assert [frame.camera_pose[0, 3] for frame in frames[:16]] == pytest.approx(expected)
    assert "'odom' to 'base' is late" in warnings and "8 of 30 frames have no pose in 'odom'" in warnings


@pytest.mark.parametrize("focal", [None, 0.0])
def test_an_uncalibrated_webcams_bag_gets_a_usual_lens(tmp_path, focal):
    bag = Bag()
    bag.image("/image_raw", 1, color(0), "bgr8")
    if focal is not None:
        bag.info("/camera_info", 1, focal)
    (frame,), warnings = read(bag.write(tmp_path))
    assert frame.camera.fx == pytest.approx(50.23, abs=0.01) and "65 degrees" in warnings
