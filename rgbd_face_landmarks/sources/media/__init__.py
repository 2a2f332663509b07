"""Photographs, video files and live cameras: what people try first, without ROS."""
