kinect1:
  prefix: kinect
  modes:
    color: {image: image_raw, depth: depth/image_raw}
    depth: {depth: depth/image_raw}
  nominal_transform: {image_frame: kinect_rgb, depth_frame: kinect_depth, pose: [0.025, 0, 0, 0, 0, 0, 1]}
