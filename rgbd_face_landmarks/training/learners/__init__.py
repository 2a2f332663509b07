"""The learners: ferns, cascades, the forest and the head model."""
