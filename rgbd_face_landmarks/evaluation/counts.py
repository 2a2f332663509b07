"""Whether a recording gives as many faces as it has people."""

from collections.abc import Iterable

from ..sources.calibration.files import depth_camera
from ..sources.frame import Frame
from .scores import Score, Tracker, progress


def score_face_counts(
    tracker: Tracker, frames: Iterable[Frame], people: int, tracked: bool = False, use_image: bool = True
) -> Score:
    """With `people=0` every face is a false one."""
    tracker.reset()
    counts, ids = [], set()
    for frame in progress(frames, "counting faces"):
        with_image = use_image and frame.image is not None
        image, camera = (frame.image, frame.camera) if with_image else (None, depth_camera(frame.camera))
        if tracked:
            faces = tracker.track(image, frame.depth, camera, frame.stamp)
            counts.append(len(faces))
            ids |= {face.id for face in faces}
        else:
            counts.append(len(tracker.detect(image, frame.depth, camera)))
    if not counts:
        raise ValueError("the recording has no frames")
    return {
        "count": len(counts),
        "right": counts.count(people) / len(counts),
        "frames_with_a_face": sum(count > 0 for count in counts),
        "false_faces": sum(max(count - people, 0) for count in counts),
        "missed_faces": sum(max(people - count, 0) for count in counts),
        "wrong_frames": [index for index, count in enumerate(counts) if count != people],
    } | ({"ids": len(ids)} if tracked else {})
