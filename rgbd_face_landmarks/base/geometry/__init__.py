"""Cameras, rotations and small linear algebra."""
