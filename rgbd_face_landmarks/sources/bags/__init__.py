"""Bags of ROS 1 and ROS 2, whole or cut short."""
