# The face frame of REP-155: origin at the sellion, x out of the face, y to the person's left, z up.
geometry_msgs/PoseWithCovariance pose

# Radians. All are zero for an upright face that looks back along the optical axis.
float64 yaw    # positive when the person turns to their left
float64 pitch  # positive when the person looks down
float64 roll   # positive when the person leans to their right shoulder
