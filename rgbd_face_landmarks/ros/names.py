"""Names and values that the nodes, the launch files and the tools have to agree on."""

from importlib.metadata import version

PACKAGE = "rgbd_face_landmarks"
RCLPY = int(version("rclpy").partition(".")[0])
HUMBLE, JAZZY = 3, 7  # their rclpy's versions
PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
# Fast DDS reads the first up to Jazzy, and complains of it from Kilted on.
PROFILE_VARIABLE = PROFILE_VARIABLES[RCLPY > JAZZY]
MMAP_THRESHOLD, TRIM_THRESHOLD = 32 << 20, 256 << 20  # bytes, for glibc's malloc


def scene_frame(namespace: str) -> str:
    """The upright frame of the scene that the tracker in `namespace` publishes for rviz."""
    return f"{namespace}/faces_scene".lstrip("/")
