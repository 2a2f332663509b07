"""Track faces on a live camera: ros2 launch rgbd_face_landmarks camera.launch.py camera:=kinect2"""

from ament_index_python.packages import get_package_share_path
from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription, OpaqueFunction
from launch.launch_description_sources import AnyLaunchDescriptionSource
from launch_ros.actions import Node, PushRosNamespace

from rgbd_face_landmarks.ros import launching
from rgbd_face_landmarks.sources.presets import presets


def driver_action(options, tag):
    preset, mode = launching.preset_mode(options)
    driver = preset.driver
    if driver is None:
        raise ValueError(f"{options['camera']} has no driver to start; leave out driver:=true")
    arguments = {
        name: value.format(tag=tag) if isinstance(value, str) else value
        for name, value in {**driver.get("arguments", {}), **mode.arguments}.items()
    }
    pushed = [PushRosNamespace(options["namespace"])] if options["namespace"] else []
    if "executable" in driver:
        node = Node(
            package=driver["package"],
            executable=driver["executable"],
            namespace=driver.get("namespace"),
            parameters=[arguments] if arguments else None,
            output="screen",
        )
        return launching.with_fast_transport([*pushed, node])
    path = get_package_share_path(driver["package"]) / "launch" / driver["launch"]
    include = IncludeLaunchDescription(AnyLaunchDescriptionSource(str(path)))
    texts = {
        name: str(value).lower() if isinstance(value, bool) else str(value)
        for name, value in arguments.items()
    }
    return launching.with_fast_transport([*pushed, include], texts)


def start(context):
    options = dict(context.launch_configurations)
    preset, _ = launching.preset_mode(options)
    start_driver = options["driver"] == "true"
    namespace = options["namespace"].strip("/")
    tag = f"{namespace.replace('/', '_')}_" if start_driver and namespace else ""
    sim_time = options["use_sim_time"] == "true" if options["use_sim_time"] else preset.use_sim_time
    actions = [driver_action(options, tag)] if start_driver else []
    return actions + launching.face_nodes(options, *launching.preset_topics(options, tag), sim_time)


def generate_launch_description():
    return LaunchDescription(
        [
            DeclareLaunchArgument("camera", description="The camera's preset.", choices=list(presets())),
            launching.flag("driver", "Start the camera's driver too."),
            launching.text("use_sim_time", "true or false. Empty: true for Gazebo only."),
            *launching.common_arguments(),
            OpaqueFunction(function=start),
        ]
    )
