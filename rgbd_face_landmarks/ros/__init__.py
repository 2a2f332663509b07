"""The ROS 2 nodes. They translate: the work is done by the library."""
