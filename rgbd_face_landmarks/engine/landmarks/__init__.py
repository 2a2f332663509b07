"""Steps 4-6: landmarks from pose-conditional cascades of shape-indexed ferns."""
