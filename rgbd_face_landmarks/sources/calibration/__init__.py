"""Cameras, from files and from camera_info."""
