# What one face is doing. Where a has_ flag is false, the frame does not show that value, and it holds NaN.

uint8 RIGHT = 0  # the person's own right, as an index of eye_openness and pupils
uint8 LEFT = 1

# The id of the same face in the FaceArray.
uint32 id

# False where the range was estimated from the face's size.
bool has_depth

# Metres a second, along the axes of the FaceStateArray's velocity_frame.
geometry_msgs/Vector3 velocity

# Radians between the gaze, or else the way the face points, and the line to the camera.
float32 angle_to_camera

# 0 is shut, and 1 is open as usual.
bool has_eye_openness
float32[2] eye_openness

# Metres between the inner lips.
bool has_mouth_opening
float32 mouth_opening

# The point between the inner lips. Metres, in the frame of the header.
bool has_mouth_centre
geometry_msgs/Point mouth_centre

bool has_pupils
Pixel[2] pupils

# A unit vector, in the frame of the header.
bool has_gaze
geometry_msgs/Vector3 gaze
