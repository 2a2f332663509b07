"""Names and values that the nodes, the launch files and the tools have to agree on."""

PACKAGE = "rgbd_face_landmarks"
# The first is read up to Jazzy, the second from Kilted on.
PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
MMAP_THRESHOLD, TRIM_THRESHOLD = 32 << 20, 256 << 20  # bytes, for glibc's malloc
LISTENING = "listening to"  # the tracker logs this once it has subscribed, and bag.launch.py waits for it
