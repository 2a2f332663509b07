# The tracker's parameters, at their defaults. Copy this file and pass it as params_file:=PATH.
# All but `model` and `autostart` can be changed while the node runs, with `ros2 param set`.
/**/face_tracker:
  ros__parameters:
    model: ""               # a model file; empty is the shipped model
    autostart: true         # false leaves configuring and activating to a lifecycle manager

    # Tracking
    max_faces: 4            # 1 is cheapest: once a face is tracked, the search stops
    min_confidence: 0.5     # higher gives fewer false faces, and loses hard ones sooner
    max_distance: 4.0       # metres
    smoothing: true         # false gives each frame's own estimate, with more jitter
    remember_for: 1.2       # seconds for which a lost face can get its id back
    camera_roll: auto       # or radians, clockwise as seen from behind the camera: 1.5708 for one on its side
    max_rate: 0.0           # the most frames a second to work on; 0 is all
    tracking_frame: ""      # a fixed frame such as odom, for a camera that moves; empty is the camera's

    # Inputs. Change these when /diagnostics says so.
    use_image: true         # false uses depth alone; the launch files set this from mode:=
    use_depth: true         # false uses the image alone, and takes range from the face's size
    queue_size: 1           # frames that may wait while the node is busy; more loses none of a bag's
    image_transport: auto   # raw, compressed, zstd; auto is raw where that is published
    depth_transport: auto   # raw, compressedDepth, compressed, zstd
    reliability: auto       # reliable, best_effort; auto follows the publisher
    registration: auto      # registered, unregistered; auto is registered when the frame ids are equal
    rectified: auto         # both, image, depth, neither; auto goes by the topics' names
    depth_scale: 0.0        # metres a depth unit; 0 is millimetres for 16UC1 and metres for 32FC1
    max_stamp_gap: 0.0      # seconds between an image and its depth; 0 is half a frame
    pair_by_arrival: false  # for streams that are stamped by different clocks
    # The depth camera's x y z qx qy qz qw in the image's optical frame, in place of TF:
    # depth_to_image: [-0.025, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0]
    # Topics to use while color/image or depth/image has no publisher; the presets set these:
    # image_fallbacks: [camera/rgb/image_raw]
    # depth_fallbacks: [camera/depth/image_raw]

    # Outputs
    frame_id: ""            # the optical frame to publish in; empty is the one that the image names
    publish_tf: true
    marker_lifetime: 0.5    # seconds; 0 keeps markers until they are deleted
    publish_scene: false    # the coloured cloud with the faces on it, which shows people; rviz:=true sets it
    ros4hri: false          # REP-155's /humans/faces topics, which include face images; needs hri_msgs
    deterministic_ids: false  # ROS4HRI's ids count from f00000
    /humans/faces/width: 128  # pixels, of ROS4HRI's face images
    /humans/faces/height: 128
    # Put before face_<id> in TF. The default is the node's namespace and a slash:
    # frame_prefix: left/
