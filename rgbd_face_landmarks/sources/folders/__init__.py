"""Recordings that are kept as one file for each image."""
