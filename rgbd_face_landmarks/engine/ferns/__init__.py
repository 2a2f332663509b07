"""The boosted-fern engine that the pose, the landmarks and the verifiers share."""
