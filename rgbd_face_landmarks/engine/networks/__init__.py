"""Small convolutional networks, and the sampling of images for them."""
