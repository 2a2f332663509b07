# Eyes, mouths, gaze and velocities in one camera frame. The header, the ids and the order are the FaceArray's.

std_msgs/Header header

# The tracking_frame where TF gave the camera's pose in it; else the header's frame.
string velocity_frame

FaceState[] faces
