# Stays the same while the face is tracked. The face's TF frame is face_<id>.
uint32 id

# 0 to 1.
float32 confidence

# The landmarks' extent: left, top, right, bottom, in pixels. It may reach past the image's edge.
float32[4] box

HeadPose head_pose
FaceLandmarks landmarks
