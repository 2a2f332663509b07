"""Frames from ROS messages, bags and folders. Nothing here imports ROS: messages are duck-typed."""
