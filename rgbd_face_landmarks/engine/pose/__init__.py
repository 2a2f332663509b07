"""Steps 2, 3 and 7: pose from the image, its fusion with depth, and the head-model fit."""
