import pytest

from rgbd_face_landmarks.training.settings import CONFIGS, Settings, read_settings


def written(tmp_path, text, encoding="utf-8"):
    path = tmp_path / "my config é.yaml"
    path.write_bytes(text.encode(encoding))
    return path


@pytest.mark.parametrize("config", sorted(path.stem for path in CONFIGS.glob("*.yaml")))
def test_each_bundled_config_changes_something(config):
    assert read_settings(config) != Settings()


def test_later_configs_win_and_leave_the_rest(tmp_path):
    mine = written(tmp_path, "landmarks:\n  landmark_level:\n    boosting: {ferns: 7}\n")
    level = read_settings("cao2015", mine).landmarks.landmark_level
    assert (level.boosting.ferns, level.boosting.shrinkage, level.stages) == (7, 1000, 10)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_config_as_people_save_it_reads_the_same(tmp_path, encoding):
    text = "\r\n# mine\r\nSeed: 3\r\n\r\nPose:\r\n  Channel: Depth  \r\n  largest: 1e-1\r\n"
    settings = read_settings(written(tmp_path, text, encoding))
    assert (settings.seed, settings.pose.channel, settings.pose.largest) == (3, "depth", 0.1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("seed: 1\nlandmarks:\n  strats: 3\n", r"yaml:3: unknown key 'strats'; did you mean 'starts'"),
        ("pose:\n  boosting:\n    tests: 9\n", r"yaml:3: tests must be from 1 to 8"),
        ("pose:\n  largest: 0,5\n", r"yaml:2: largest must be a number"),
        ("pose:\n  channel: colour\n", r"yaml:2: channel must be one of image, depth"),
        ("seed: 1\nseed: 2\n", r"yaml:2: 'seed' is given twice"),
        ("landmarks:\n  views: 0\n", r"yaml:2: views must be a list"),
        ("forest: 3\n", r"yaml:1: expected `key: value` lines"),
        ("pose:\n\tlargest: 1\n", r"not valid YAML"),
    ],
)
def test_a_mistake_is_reported_with_its_file_and_line(tmp_path, text, message):
    with pytest.raises(ValueError, match=message):
        read_settings(written(tmp_path, text))


def test_an_unknown_config_lists_the_bundled_ones():
    with pytest.raises(ValueError, match="cao2015, quick"):
        read_settings("cao")
