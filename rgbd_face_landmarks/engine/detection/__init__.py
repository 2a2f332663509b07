"""Step 1: heads from depth alone."""
