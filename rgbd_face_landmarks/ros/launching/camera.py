"""What camera.launch.py starts."""

from ament_index_python.packages import get_package_share_path, get_packages_with_prefixes

from .arguments import CAMERA_ARGUMENTS, Options, flag, full_namespace
from .programs import LaunchFile, Program, face_programs, preset_mode, preset_streams


def plan_camera(options: Options) -> list[Program | LaunchFile]:
    preset, _ = preset_mode(options)
    namespace = full_namespace(options)
    tag = f"{namespace[1:].replace('/', '_')}_" if flag(options, "driver") and namespace else ""
    sim_time = flag(options, "use_sim_time") if options["use_sim_time"] else preset.use_sim_time
    drivers = [_driver(options, tag)] if flag(options, "driver") else []
    return [*drivers, *face_programs(options, preset_streams(options, tag), sim_time)]


def _driver(options: Options, tag: str) -> Program | LaunchFile:
    camera = options["camera"]
    preset, mode = preset_mode(options)
    if preset.driver is None:
        raise ValueError(f"{camera} has no driver to start; leave out driver:=true")
    if tag and preset.driver.get("root_only"):
        raise ValueError(
            f"{camera}'s driver cannot be put in a namespace; start it yourself, and give prefix:="
        )
    arguments = {
        name: value.format(tag=tag) if isinstance(value, str) else value
        for name, value in {**preset.driver.get("arguments", {}), **mode.arguments}.items()
    }
    versions = [preset.driver, *preset.driver.get("otherwise", ())]
    for driver in versions:
        if driver["package"] not in get_packages_with_prefixes():
            continue
        if "executable" in driver:
            parameters = [arguments] if arguments else []
            return Program(
                driver["package"],
                driver["executable"],
                driver.get("namespace", ""),
                parameters,
                publishes_images=True,
                fails_launch=True,
            )
        if (path := get_package_share_path(driver["package"]) / "launch" / driver["launch"]).is_file():
            texts = {
                name: str(value).lower() if isinstance(value, bool) else str(value)
                for name, value in arguments.items()
            }
            return LaunchFile(path, {**_arguments_of_others(options), **texts})
    wanted = " or ".join(
        f"{each['package']}'s {each.get('launch') or each['executable']}" for each in versions
    )
    raise ValueError(
        f"{camera}'s driver is not installed: found no {wanted}; docs/cameras.md says where it is"
    )


def _arguments_of_others(options: Options) -> dict[str, str]:
    """Such as serial_no:=, which is meant for the driver."""
    return {
        name: value
        for name, value in options.items()
        if isinstance(value, str) and name not in (*CAMERA_ARGUMENTS, "ros_namespace")
    }
