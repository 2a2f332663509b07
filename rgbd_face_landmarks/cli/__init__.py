"""The `rgbd-faces` command."""
