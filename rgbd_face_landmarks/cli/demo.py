"""Track the faces in the bundled clip, print their poses, and write an annotated picture."""

import argparse
import math
from pathlib import Path

from ..base.files import refuse_overwriting
from ..drawing import annotated, save_picture
from ..face import Face
from ..sources.folders.plain import read_folder
from .options import DEMO_CLIP, add_tracker_options, input_files, make_tracker, user_path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    default = Path("rgbd_faces_demo.png")
    parser.add_argument(
        "--out", type=user_path, default=default, metavar="PICTURE", help=f"default: {default}"
    )
    add_tracker_options(parser)


def run(arguments: argparse.Namespace) -> None:
    refuse_overwriting([arguments.out], [DEMO_CLIP, *input_files(arguments)])
    tracker, results = make_tracker(arguments), []
    for frame in read_folder(DEMO_CLIP):
        faces = tracker.track(frame.image, frame.depth, frame.camera, frame.stamp)
        results.append((frame, faces))
        for line in [_describe(face) for face in faces] or ["no face"]:
            print(f"{frame.stamp:5.2f} s  {line}")
    frame, faces = max(results, key=lambda result: sum(face.confidence for face in result[1]))
    if not faces:
        raise ValueError("found no face in the bundled clip")
    save_picture(annotated(frame.image, frame.depth, faces, frame.camera), arguments.out)
    print(f"Wrote {arguments.out}")


def _describe(face: Face) -> str:
    x, y, z = face.position
    yaw, pitch, roll = (math.degrees(angle) for angle in (face.yaw, face.pitch, face.roll))
    place = f"({x:+.3f}, {y:+.3f}, {z:.3f}) m"
    return f"face {face.id} at {place}, yaw {yaw:+5.1f} pitch {pitch:+5.1f} roll {roll:+5.1f} deg"
