# 68 points in the usual (iBUG, dlib) order. Left and right are the person's own.

uint8 RIGHT_JAW_TOP = 0
uint8 CHIN = 8
uint8 LEFT_JAW_TOP = 16
uint8 RIGHT_BROW_OUTER = 17
uint8 RIGHT_BROW_INNER = 21
uint8 LEFT_BROW_INNER = 22
uint8 LEFT_BROW_OUTER = 26
uint8 SELLION = 27
uint8 NOSE_TIP = 30
uint8 RIGHT_NOSE_WING = 31
uint8 NOSE_BASE = 33
uint8 LEFT_NOSE_WING = 35
uint8 RIGHT_EYE_OUTER = 36
uint8 RIGHT_EYE_INNER = 39
uint8 LEFT_EYE_INNER = 42
uint8 LEFT_EYE_OUTER = 45
uint8 MOUTH_RIGHT = 48
uint8 UPPER_LIP_TOP = 51
uint8 MOUTH_LEFT = 54
uint8 LOWER_LIP_BOTTOM = 57
uint8 UPPER_LIP_BOTTOM = 62
uint8 LOWER_LIP_TOP = 66

Pixel[] pixels

# Metres, in the frame of the FaceArray's header.
geometry_msgs/Point[] points

# False where the camera does not see the point; its position is then the head model's estimate.
bool[] visible
