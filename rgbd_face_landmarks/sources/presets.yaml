# Each camera that camera.launch.py knows. To add one, add an entry.
#
# prefix     Where the driver puts its topics, relative to the launch namespace.
# modes      For color, infrared and depth: the image and depth topics below the prefix, best first.
#            The first that has a publisher is used. `arguments` are added to the driver's.
# frames     The optical frame of each mode, for rviz to start in.
# driver     A launch file and its arguments, or an executable and its parameters.
# nominal_transform
#            For drivers that may publish no /tf_static: the depth camera's x y z qx qy qz qw in the image's
#            frame, used when the frame ids end as given.
#
# When the driver is started in a namespace, {tag} becomes that namespace and "_". It keeps TF frames apart.

kinect1:  # fadlio/kinect_ros2
  prefix: kinect
  modes:
    color: {image: [image_raw], depth: [depth/image_raw]}
    depth: {depth: [depth/image_raw]}
  frames:
    color: kinect_rgb
    depth: kinect_depth
  driver: {package: kinect_ros2, executable: kinect_ros2_node, namespace: kinect}
  nominal_transform: {image_frame: kinect_rgb, depth_frame: kinect_depth, pose: [-0.025, 0, 0, 0, 0, 0, 1]}

kinect1_fork:  # matlabbe/kinect_ros2
  prefix: kinect
  modes:
    color:
      image: [rgb/image_raw]
      depth: [depth_registered/image_raw, depth/image_raw]
      arguments: {depth_registration: true}
    depth: {depth: [depth/image_raw]}
  frames:
    color: kinect_rgb
    depth: kinect_depth
  driver: {package: kinect_ros2, executable: kinect_ros2_node, namespace: kinect}

kinect2:  # krepa098/kinect2_ros2
  prefix: kinect2
  modes:
    color:
      image: [qhd/image_color_rect, qhd/image_color, hd/image_color_rect, hd/image_color]
      depth: [qhd/image_depth_rect, hd/image_depth_rect, sd/image_depth_rect, sd/image_depth]
    infrared: {image: [sd/image_ir_rect, sd/image_ir], depth: [sd/image_depth_rect, sd/image_depth]}
    depth: {depth: [sd/image_depth_rect, sd/image_depth]}
  frames:
    color: "{tag}kinect2_rgb_optical_frame"
    infrared: "{tag}kinect2_ir_optical_frame"
    depth: "{tag}kinect2_ir_optical_frame"
  driver:
    package: kinect2_bridge
    executable: kinect2_bridge_node
    arguments: {publish_tf: true, base_name_tf: "{tag}kinect2"}
  nominal_transform:
    image_frame: kinect2_rgb_optical_frame
    depth_frame: kinect2_ir_optical_frame
    pose: [-0.052, 0, 0, 0, 0, 0, 1]

azure_kinect:  # microsoft/Azure_Kinect_ROS_Driver
  prefix: ""
  modes:
    color:
      image: [rgb/image_raw]
      depth: [depth/image_raw, depth_to_rgb/image_raw]
      arguments: {color_enabled: true, color_resolution: 720P}
    infrared: {image: [ir/image_raw], depth: [depth/image_raw]}
    depth: {depth: [depth/image_raw]}
  frames:
    color: rgb_camera_link
    infrared: depth_camera_link
    depth: depth_camera_link
  driver:
    package: azure_kinect_ros_driver
    executable: node
    arguments: {fps: 30, depth_mode: NFOV_UNBINNED, point_cloud: false}

openni2:  # ros-drivers/openni2_camera
  prefix: "{tag}camera"
  modes:
    color: {image: [rgb/image_raw], depth: [depth/image_raw, depth/image]}
    infrared: {image: [ir/image_raw, ir/image], depth: [depth/image_raw, depth/image]}
    depth: {depth: [depth/image_raw, depth/image]}
  frames:
    color: "{tag}camera_rgb_optical_frame"
    infrared: "{tag}camera_ir_optical_frame"
    depth: "{tag}camera_rgb_optical_frame"
  driver: {package: openni2_camera, launch: camera_only.launch.py, arguments: {namespace: "{tag}camera"}}
  # Its depth is registered to colour even in infrared mode, and its infrared frame is not in TF.
  nominal_transform:
    image_frame: camera_ir_optical_frame
    depth_frame: camera_rgb_optical_frame
    pose: [0.025, 0, 0, 0, 0, 0, 1]

orbbec:  # orbbec/OrbbecSDK_ROS2, Femto Bolt
  prefix: "{tag}camera"
  modes: &orbbec_modes
    color: {image: [color/image_raw], depth: [depth/image_raw], arguments: {enable_ir: false}}
    infrared:
      image: [ir/image_raw]
      depth: [depth/image_raw]
      arguments: {enable_ir: true, enable_color: false}
    depth: {depth: [depth/image_raw], arguments: {enable_ir: false, enable_color: false}}
  frames: &orbbec_frames
    color: "{tag}camera_color_optical_frame"
    infrared: "{tag}camera_ir_optical_frame"
    depth: "{tag}camera_depth_optical_frame"
  driver: {package: orbbec_camera, launch: femto_bolt.launch.py, arguments: {camera_name: "{tag}camera"}}

orbbec_astra:
  prefix: "{tag}camera"
  modes: *orbbec_modes
  frames: *orbbec_frames
  driver:
    package: orbbec_camera
    launch: astra.launch.py
    arguments: {camera_name: "{tag}camera", enable_point_cloud: false}

realsense:  # IntelRealSense/realsense-ros
  prefix: camera/{tag}camera
  modes:
    color: {image: [color/image_raw], depth: [aligned_depth_to_color/image_raw, depth/image_rect_raw]}
    infrared:
      image: [infra1/image_rect_raw]
      depth: [depth/image_rect_raw]
      arguments: {enable_infra1: true, enable_color: false}
    depth: {depth: [depth/image_rect_raw], arguments: {enable_color: false}}
  frames:
    color: "{tag}camera_color_optical_frame"
    infrared: "{tag}camera_infra1_optical_frame"
    depth: "{tag}camera_depth_optical_frame"
  driver:
    package: realsense2_camera
    launch: rs_launch.py
    arguments: {camera_name: "{tag}camera", enable_sync: true}

gazebo:  # an rgbd_camera sensor, through ros_gz_bridge
  prefix: rgbd_camera
  modes:
    color: {image: [image], depth: [depth_image]}
    depth: {depth: [depth_image]}
  use_sim_time: true
