"""Plays the bundled clip into the real node over DDS, prints the poses, and writes a picture."""

import argparse
import math
import time
from functools import partial
from pathlib import Path

import cv2
import rclpy
from rclpy.node import Node
from rclpy.time import Time

from ..base.geometry.camera import Camera
from ..drawing import draw_faces, to_picture
from ..face import Face
from ..msg import FaceArray
from ..sources.folders.plain import read_folder
from .local_dds import keep_dds_local
from .messages import face_from_message
from .playback import Player, running_tracker, spin_until
from .process import logging_arguments

CLIP = Path(__file__).parents[1] / "demo_clip"
_REPLY_SECONDS = 1.0
_MATCH_SECONDS = 0.5  # for the node to learn of our subscription


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("demo.jpg"), help="the picture (default: demo.jpg)")
    out = parser.parse_args().out
    keep_dds_local()
    rclpy.init(args=logging_arguments())
    try:
        node = rclpy.create_node("demo")
        player = Player(node)
        with running_tracker(node, player):
            return _play(node, player, out)
    except KeyboardInterrupt:
        return 130
    finally:
        rclpy.try_shutdown()


def _play(node: Node, player: Player, out: Path) -> int:
    replies: dict[int, FaceArray] = {}

    def keep(message: FaceArray) -> None:
        replies[Time.from_msg(message.header.stamp).nanoseconds] = message

    node.create_subscription(FaceArray, "face_tracker/faces", keep, 10)
    spin_until(node, lambda: False, _MATCH_SECONDS)

    frames = list(read_folder(CLIP))
    results = []
    started = time.monotonic()
    for index, frame in enumerate(frames):
        assert frame.image is not None and isinstance(frame.camera, Camera)
        time.sleep(max(0.0, frame.stamp - frames[0].stamp - (time.monotonic() - started)))
        stamp = player.publish(player.prepare(frame.image, frame.depth, frame.camera))
        if spin_until(node, partial(replies.get, stamp), _REPLY_SECONDS):
            faces = [face_from_message(face) for face in replies.pop(stamp).faces]
            for line in [_describe(face) for face in faces] or ["no face"]:
                print(f"frame {index:2d}  {line}")
            if faces:
                results.append((frame, faces))
    if not results:
        print("The node published no faces.")
        return 1
    frame, faces = results[len(results) // 2]
    if not cv2.imwrite(str(out), draw_faces(to_picture(frame.image), faces, frame.camera)):
        raise SystemExit(f"cannot write {out}")
    print(f"Faces in {len(results)} of {len(frames)} frames. Wrote {out.resolve()}")
    return 0


def _describe(face: Face) -> str:
    x, y, z = face.position
    yaw, pitch, roll = map(math.degrees, (face.yaw, face.pitch, face.roll))
    return (
        f"face {face.id} at {x:+.3f} {y:+.3f} {z:+.3f} m, "
        f"yaw {yaw:+5.1f} pitch {pitch:+5.1f} roll {roll:+5.1f} deg, {face.visible.sum()} landmarks seen"
    )
