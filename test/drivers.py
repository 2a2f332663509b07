"""One registered clip, as each supported driver would have sent it."""

from dataclasses import dataclass, field, replace

import cv2
import numpy as np
import wire
from rosbags.rosbag2 import Writer

from rgbd_face_landmarks import Camera
from rgbd_face_landmarks.sources.calibration.camera_info import resized
from rgbd_face_landmarks.sources.messages.topics import info_topic
from rgbd_face_landmarks.sources.messages.transforms import pose_matrix

RATIONAL = (0.45, -2.4, 0.0006, -0.0002, 1.4, 0.33, -2.25, 1.33)
IDENTITY = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0)


@dataclass(frozen=True)
class Driver:
    preset: str | None
    topics: tuple[str, str]  # image, depth
    frames: tuple[str, str]
    encoding: str = "rgb8"
    zoom: float = 1.0  # of the image
    distortion: tuple[float, ...] = ()  # of the image
    claimed_distortion: tuple[float, ...] = ()  # in the camera_info of rectified images
    depth_camera: Camera | None = None  # None: registered
    depth_size: tuple[int, int] = (640, 480)
    depth_to_image: tuple[float, ...] = IDENTITY
    sends_tf: bool = True
    depth_info: Camera | None = None  # a camera_info that is wrong
    depth_delay: float = 0.0
    float_depth: bool = False
    blank_image_header: bool = False
    layout: dict = field(default_factory=dict)  # padding, byte order

    def image_camera(self, frame):
        """The camera and size of the images that this driver makes of `frame`."""
        size = frame.image.shape[1::-1]
        zoomed = (round(size[0] * self.zoom), round(size[1] * self.zoom))
        return replace(resized(frame.camera, size, zoomed), distortion=self.distortion), zoomed

    def static(self):
        linked = self.depth_camera and self.sends_tf
        return [("/tf_static", wire.transforms((*self.frames, self.depth_to_image)))] if linked else []

    def messages(self, frame, stamp):
        """(topic, message) for one frame."""
        camera, size = self.image_camera(frame)
        image, depth = frame.image, frame.depth
        if camera != replace(frame.camera, distortion=()):
            source = frame.camera.project(camera.rays(np.dstack(np.meshgrid(*map(np.arange, size)))))
            image = cv2.remap(image, source.astype(np.float32), None, cv2.INTER_LINEAR)
            depth = cv2.remap(depth, source.astype(np.float32), None, cv2.INTER_NEAREST)
        claimed = replace(camera, distortion=self.claimed_distortion or self.distortion)
        depth_info = (self.depth_info or claimed, size)
        if self.depth_camera:
            depth, depth_info = self._unregistered(frame), (self.depth_camera, self.depth_size)
        if self.float_depth:
            depth = np.where(depth, depth / 1000, np.inf).astype(np.float32)

        image_header = (0.0, "") if self.blank_image_header else (stamp, self.frames[0])
        depth_header = (stamp + self.depth_delay, self.frames[1])
        if self.topics[0].endswith("compressed"):
            image = wire.compressed(
                wire.file_bytes(image, ".jpg"), "rgb8; jpeg compressed bgr8", *image_header
            )
            depth = wire.compressed_depth(depth, "rvl", *depth_header)
        else:
            image = wire.image(
                wire.encoded(image, self.encoding), self.encoding, *image_header, **self.layout
            )
            depth = wire.image(depth, "32FC1" if self.float_depth else "16UC1", *depth_header, **self.layout)
        infos = {
            info_topic(self.topics[1]): wire.info(*depth_info, *depth_header),
            info_topic(self.topics[0]): wire.info(claimed, size, image_header[0], self.frames[0]),
        }
        return [*infos.items(), *zip(self.topics, (image, depth), strict=True)]

    def _unregistered(self, frame):
        fine = cv2.resize(frame.depth, None, fx=2, fy=2, interpolation=cv2.INTER_NEAREST)
        rows, columns = np.nonzero(fine)
        points = (
            frame.camera.rays((np.column_stack([columns, rows]) - 0.5) / 2) * fine[rows, columns, None] / 1000
        )
        to_depth = np.linalg.inv(pose_matrix(self.depth_to_image))
        points = points @ to_depth[:3, :3].T + to_depth[:3, 3]
        pixels = np.rint(self.depth_camera.project(points)).astype(int)
        inside = ((pixels >= 0) & (pixels < self.depth_size)).all(1)
        depth = np.full(self.depth_size[::-1], 65535, np.uint16)
        np.minimum.at(
            depth, (pixels[inside, 1], pixels[inside, 0]), np.rint(1000 * points[inside, 2]).astype(np.uint16)
        )
        return np.where(depth == 65535, 0, depth).astype(np.uint16)


OPTICAL = ("camera_color_optical_frame", "camera_depth_optical_frame")
DRIVERS = {
    "kinect1": Driver(
        "kinect1",
        ("kinect/image_raw", "kinect/depth/image_raw"),
        ("kinect_rgb", "kinect_depth"),
        distortion=(0.103, -0.186, 0, 0, 0),
        depth_camera=Camera(587, 587, 317.4, 234.3),
        depth_to_image=(-0.025, *IDENTITY[1:]),
        sends_tf=False,
        blank_image_header=True,
    ),
    "kinect1_fork": Driver(
        "kinect1_fork",
        ("kinect/rgb/image_raw", "kinect/depth_registered/image_raw"),
        ("kinect_rgb",) * 2,
        depth_info=Camera(587, 587, 317.4, 234.3),
        depth_delay=0.011,
    ),
    "kinect2": Driver(
        "kinect2",
        ("kinect2/qhd/image_color_rect", "kinect2/qhd/image_depth_rect"),
        ("kinect2_rgb_optical_frame",) * 2,
        "bgr8",
        zoom=1.5,
        claimed_distortion=(0.09, -0.27, 0, 0, 0.09),
    ),
    "kinect2_unregistered": Driver(
        "kinect2",
        ("kinect2/hd/image_color", "kinect2/sd/image_depth"),
        ("kinect2_rgb_optical_frame", "kinect2_ir_optical_frame"),
        "bgr8",
        zoom=2,
        depth_size=(512, 424),
        depth_camera=Camera(365, 365, 256, 207, (0.09, -0.27, 0, 0, 0.09)),
        depth_to_image=(-0.052, *IDENTITY[1:]),
    ),
    "azure_kinect": Driver(
        "azure_kinect",
        ("rgb/image_raw", "depth/image_raw"),
        ("rgb_camera_link", "depth_camera_link"),
        "bgra8",
        zoom=2,
        distortion=RATIONAL,
        depth_size=(640, 576),
        depth_delay=-0.0002,
        depth_camera=Camera(504, 504, 322, 330, (0.6, 0.2, 0, 0, 0.01, 0.94, 0.34, 0.05)),
        depth_to_image=(-0.032, -0.002, 0.004, -0.05234, 0.0, 0.0, 0.99863),
    ),
    "openni2": Driver(
        "openni2",
        ("camera/rgb/image_raw", "camera/depth/image"),
        ("camera_rgb_optical_frame",) * 2,
        depth_delay=-0.006,
        float_depth=True,
    ),
    "orbbec": Driver(
        "orbbec",
        ("camera/color/image_raw", "camera/depth/image_raw"),
        (OPTICAL[0],) * 2,
        distortion=RATIONAL,
        depth_delay=0.001,
    ),
    "realsense": Driver(
        "realsense",
        ("camera/camera/color/image_raw", "camera/camera/depth/image_rect_raw"),
        OPTICAL,
        depth_camera=Camera(425, 425, 424, 240),
        depth_size=(848, 480),
        depth_to_image=(0.015, *IDENTITY[1:]),
    ),
    "gazebo": Driver(
        "gazebo", ("rgbd_camera/image", "rgbd_camera/depth_image"), ("optical",) * 2, float_depth=True
    ),
    "compressed": Driver(
        "openni2",
        ("camera/rgb/image_raw/compressed", "camera/depth/image_raw/compressedDepth"),
        ("optical",) * 2,
    ),
    "padded_big_endian": Driver(
        None,
        ("color/image", "depth/image"),
        ("optical",) * 2,
        "rgba8",
        layout={"padding": 5, "big_endian": True},
    ),
}
PLAIN = Driver(None, ("color/image", "depth/image"), ("optical",) * 2, "bgr8")


def write_bag(path, static, frames):
    """`frames` is a list of (stamp, messages)."""
    connections = {}
    with Writer(path, version=8) as writer:
        for stamp, messages in [(frames[0][0] - 0.01, static), *frames]:
            for order, (topic, message) in enumerate(messages):
                if topic not in connections:
                    name = f"/{topic.lstrip('/')}"
                    connections[topic] = writer.add_connection(
                        name, message.__msgtype__, typestore=wire.STORE
                    )
                writer.write(
                    connections[topic], round(stamp * 1e9) + 100_000 * order, wire.serialized(message)
                )
    return path
