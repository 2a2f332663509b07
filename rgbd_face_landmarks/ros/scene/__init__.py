"""The picture that rviz shows: the coloured cloud, the faces and the camera, upright and all in view."""
