"""Training data and learning for the stage that reads eyes and mouth."""
