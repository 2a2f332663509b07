"""ROS messages, duck-typed: decoded, paired and put together into frames."""
