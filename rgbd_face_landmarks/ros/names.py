"""Names and values that the nodes, the launch files and the tools have to agree on."""

from importlib.metadata import version

PACKAGE = "rgbd_face_landmarks"
PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
# Fast DDS reads the first up to Jazzy, whose rclpy is 7, and complains of it from Kilted on.
PROFILE_VARIABLE = PROFILE_VARIABLES[int(version("rclpy").partition(".")[0]) > 7]
MMAP_THRESHOLD, TRIM_THRESHOLD = 32 << 20, 256 << 20  # bytes, for glibc's malloc
LISTENING = "listening to"  # the tracker logs this once it has subscribed, and bag.launch.py waits for it
