"""Photographs, labelled by a teacher and fitted with the head model."""
