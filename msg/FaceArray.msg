# The faces in one camera frame, nearest first. Frames with no face are published too.

# The frame's own stamp, and the image camera's optical frame (the depth camera's when there is no image).
std_msgs/Header header

Face[] faces
