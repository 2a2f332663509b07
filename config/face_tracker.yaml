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
    max_rate: 0.0           # the most frames a second to work on; 0 is all

    # Inputs. Change these when /diagnostics says so.
    use_image: true         # false uses depth alone; the launch files set this from mode:=
    image_transport: auto   # raw, compressed; auto is raw where that is published
    depth_transport: auto   # raw, compressedDepth, compressed
    reliability: auto       # reliable, best_effort; auto follows the publisher
    registration: auto      # registered, unregistered; auto is registered when the frame ids are equal
    depth_scale: 0.0        # metres a depth unit; 0 is millimetres for 16UC1 and metres for 32FC1
    max_stamp_gap: 0.0      # seconds between an image and its depth; 0 is half a frame
    pair_by_arrival: false  # for streams that are stamped by different clocks
    # The depth camera's x y z qx qy qz qw in the image's optical frame, in place of /tf_static:
    # depth_to_image: [-0.025, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0]
    # Topics to use while color/image or depth/image has no publisher; the presets set these:
    # image_fallbacks: [camera/rgb/image_raw]
    # depth_fallbacks: [camera/depth/image_raw]

    # Outputs
    frame_id: ""            # the optical frame to publish in; empty is the one that the image names
    publish_tf: true
    marker_lifetime: 0.5    # seconds; 0 keeps markers until they are deleted
    ros4hri: false          # REP-155's /humans/faces topics, which include face images; needs hri_msgs
    # Put before face_<id> in TF. The default is the node's namespace and a slash:
    # frame_prefix: left/
