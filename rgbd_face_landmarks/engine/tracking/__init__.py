"""Step 8: identities and smoothing from frame to frame."""
