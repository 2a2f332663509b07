# A position in the image as it was received. 0, 0 is the centre of the top-left pixel.
float32 x
float32 y
