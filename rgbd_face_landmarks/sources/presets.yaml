# Each camera that camera.launch.py knows. To add one, add an entry.
#
# prefix     Where the driver puts its topics, relative to the launch namespace.
# modes      For color, infrared and depth: the image and depth topics below the prefix, best first.
#            The first that has a publisher is used. `arguments` are added to the driver's.
#            The mode `image` is color without its depth.
# driver     A launch file and its arguments, or an executable and its parameters. `otherwise` lists the
#            names of its other versions; the first that is installed is used. `root_only` marks one that
#            ignores namespaces.
# parameters The tracker's, before those of its parameter file.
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
  driver: {package: kinect_ros2, executable: kinect_ros2_node, namespace: kinect}

kinect1_python:  # JaideepChouhan/kinect_ros2. Its depth/image_raw holds disparity.
  prefix: /camera
  modes:
    color: {image: [rgb/image_raw], depth: [depth/image_meters]}
    depth: {depth: [depth/image_meters]}
  driver: {package: kinect_ros2, executable: kinect_driver, root_only: true}
  parameters: {depth_to_image: [-0.025, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0]}

kinect2:  # krepa098/kinect2_ros2, and its forks
  prefix: kinect2
  modes:
    color:
      image: [qhd/image_color_rect, qhd/image_color, hd/image_color_rect, hd/image_color]
      depth: [qhd/image_depth_rect, hd/image_depth_rect, sd/image_depth_rect, sd/image_depth]
    infrared: {image: [sd/image_ir_rect, sd/image_ir], depth: [sd/image_depth_rect, sd/image_depth]}
    depth: {depth: [sd/image_depth_rect, sd/image_depth]}
  driver:
    package: kinect2_bridge
    executable: kinect2_bridge_node
    arguments: {publish_tf: true, base_name_tf: "{tag}kinect2"}
  nominal_transform:
    image_frame: kinect2_rgb_optical_frame
    depth_frame: kinect2_ir_optical_frame
    pose: [-0.052, 0, 0, 0, 0, 0, 1]

azure_kinect:  # microsoft/Azure_Kinect_ROS_Driver, and its forks
  prefix: ""
  modes:
    color:
      image: [rgb/image_raw]
      depth: [depth/image_raw, depth_to_rgb/image_raw]
      arguments: {color_enabled: true, color_resolution: 720P}
    infrared: {image: [ir/image_raw], depth: [depth/image_raw]}
    depth: {depth: [depth/image_raw]}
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
  driver:
    package: orbbec_camera
    launch: femto_bolt.launch.py
    arguments: {camera_name: "{tag}camera", tf_publish_rate: 0.0}  # older versions repeat it on /tf

orbbec_astra:  # the Astra Mini Pro and Mini S Pro
  prefix: "{tag}camera"
  modes: *orbbec_modes
  driver:
    package: orbbec_camera
    launch: astra.launch.py
    arguments: {camera_name: "{tag}camera", enable_point_cloud: false, tf_publish_rate: 0.0}

realsense:  # IntelRealSense/realsense-ros
  prefix: camera/{tag}camera
  modes:
    color: &realsense_color
      image: [color/image_raw, color/image_rect_raw]  # the second is the D405's, before librealsense 2.57
      depth: [aligned_depth_to_color/image_raw, depth/image_rect_raw]
    infrared:
      image: [infra1/image_rect_raw]
      depth: [depth/image_rect_raw]
      arguments: {enable_infra1: true, enable_color: false}
    depth: {depth: [depth/image_rect_raw], arguments: {enable_color: false}}
  driver:
    package: realsense2_camera
    launch: rs_launch.py
    arguments: {camera_name: "{tag}camera", enable_sync: true}

stretch:  # hello-robot/stretch_ros2: the D435 in the head, which is mounted on its side
  prefix: camera
  modes:
    color: *realsense_color
    depth: {depth: [depth/image_rect_raw]}
  driver: {package: stretch_core, launch: d435i_high_resolution.launch.py}

oak_d:  # luxonis/depthai-ros, versions 2 and 3
  prefix: "{tag}oak"
  modes:
    color: {image: [rgb/image_raw], depth: [stereo/image_raw]}
    depth: {depth: [stereo/image_raw]}
  driver:
    package: depthai_ros_driver
    launch: driver.launch.py
    otherwise:
      - {package: depthai_ros_driver_v3, launch: driver.launch.py}
      - {package: depthai_ros_driver, launch: camera.launch.py}
    arguments: {name: "{tag}oak", rectify_rgb: false}

zed:  # stereolabs/zed-ros2-wrapper, which renamed its images in 5.1
  prefix: zed/zed_node
  modes:
    color: {image: [rgb/color/rect/image, rgb/image_rect_color], depth: [depth/depth_registered]}
    depth: {depth: [depth/depth_registered]}
  driver: {package: zed_wrapper, launch: zed_camera.launch.py, root_only: true}

webcam:  # usb_cam and v4l2_camera: no depth
  prefix: ""
  modes:
    color: {image: [image_raw]}

gazebo:  # an rgbd_camera sensor, through ros_gz_bridge
  prefix: rgbd_camera
  modes:
    color: {image: [image], depth: [depth_image]}
    depth: {depth: [depth_image]}
  use_sim_time: true
