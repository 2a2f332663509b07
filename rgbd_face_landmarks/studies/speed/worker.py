"""One contender in a process of its own: a job a line on standard input, an answer a line on standard output.

This is a script, and imports the package only to run it, because the peers live in another environment.
Every contender goes through the same timing loop, and CPU time counts all of its threads.
"""

import json
import os
import pickle
import resource
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

PERIOD = 1 / 30
WARM_UP_FRAMES = 12
YUNET_THRESHOLD = 0.6

Job = dict[str, Any]
Call = Callable[[int], int]  # the frame's number, to the number of faces found


def load(job: Job, name: str) -> list[Any]:
    """Plain .npy files, since the environments' numpy versions need not share a pickle format."""
    paths = (os.path.join(job["frames"], f"{name}_{index}.npy") for index in range(job["length"]))
    return [np.load(path) if os.path.exists(path) else None for path in paths]


def ours(job: Job) -> Call:
    from rgbd_face_landmarks import FaceTracker

    tracker = FaceTracker(job.get("model"), max_faces=job["max_faces"])
    # A BGRA image arrives as a view of its first three channels, as it does from a message.
    images = [image[..., :3] if np.ndim(image) == 3 else image for image in load(job, "image")]
    depths, order = load(job, "depth"), job["order"]
    with open(os.path.join(job["frames"], "cameras.pickle"), "rb") as file:
        cameras = pickle.load(file)

    def call(number: int) -> int:
        index = order[number % len(order)]
        if job["tracking"]:
            return len(tracker.track(images[index], depths[index], cameras[index], number * PERIOD))
        return len(tracker.detect(images[index], depths[index], cameras[index]))

    return call


def peer_images(job: Job) -> list[Any]:
    """RGB, as both peers want it. The conversion is not charged to them."""
    images = [np.ascontiguousarray(image[..., 2::-1]) for image in load(job, "image")]
    return [images[index] for index in job["order"]]


def mediapipe(job: Job) -> Call:
    from mediapipe.python.solutions.face_mesh import FaceMesh

    mesh = FaceMesh(
        static_image_mode=not job["tracking"], max_num_faces=job["max_faces"], refine_landmarks=False
    )
    images = peer_images(job)
    return lambda number: len(mesh.process(images[number % len(images)]).multi_face_landmarks or ())


def dlib(job: Job) -> Call:
    """dlib has no face tracker, so it detects in every frame, without upsampling."""
    import dlib as library
    import face_recognition_models

    detector = library.get_frontal_face_detector()
    predictor = library.shape_predictor(face_recognition_models.pose_predictor_model_location())
    images = peer_images(job)

    def call(number: int) -> int:
        image = images[number % len(images)]
        return len([predictor(image, box) for box in list(detector(image, 0))[: job["max_faces"]]])

    return call


def yunet(job: Job) -> Call:
    """Boxes and five points on the whole frame, with a detector ready for each size of image."""
    import cv2

    images = [np.ascontiguousarray(image[..., :3]) for image in load(job, "image")]
    sizes = {image.shape[1::-1] for image in images}
    detectors = {size: cv2.FaceDetectorYN.create(job["yunet"], "", size, YUNET_THRESHOLD) for size in sizes}

    def call(number: int) -> int:
        image = images[job["order"][number % len(job["order"])]]
        faces = detectors[image.shape[1::-1]].detect(image)[1]
        return 0 if faces is None else len(faces)

    return call


def memory_mb(field: str) -> float:
    """VmRSS is now and VmHWM the peak. getrusage would count the parent's peak as well."""
    with open("/proc/self/status") as status:
        return next(int(line.split()[1]) for line in status if line.startswith(field)) * 1024 / 1e6


class Contender:
    def __init__(self, prepare: Callable[[Job], Call]) -> None:
        self._prepare, self._number = prepare, 0

    def version(self, job: Job) -> Job:
        return {"version": getattr(__import__(job["module"]), "__version__", "")}

    def use_cores(self, job: Job) -> Job:
        os.sched_setaffinity(0, job["cores"])
        return {}

    def prepare(self, job: Job) -> Job:
        """A fresh tracker on new frames, up to its first result."""
        self._call, self._number = self._prepare(job), 1
        return {"faces": self._call(0)}

    def time(self, job: Job) -> Job:
        """The stream goes on from where the last turn left it."""
        warm_up = WARM_UP_FRAMES if job["warm_up"] else 0
        cpu, faces = np.zeros(job["count"]), np.zeros(job["count"], int)
        due = time.perf_counter()
        for index in range(-warm_up, job["count"]):
            before = time.process_time()
            found = self._call(self._number)
            if index >= 0:
                cpu[index], faces[index] = time.process_time() - before, found
            self._number += 1
            if job["paced"]:
                due = max(due + PERIOD, time.perf_counter())
                time.sleep(max(0.0, due - time.perf_counter()))
        return {"ms": (1000 * cpu).tolist(), "faces": faces.tolist(), "resident_mb": memory_mb("VmRSS")}

    def idle(self, job: Job) -> Job:
        before = time.process_time()
        time.sleep(job["seconds"])
        return {
            "cpu_share": (time.process_time() - before) / job["seconds"],
            "peak_mb": memory_mb("VmHWM"),
            "child_peak_mb": resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e6,
        }

    def command(self, job: Job) -> Job:
        from rgbd_face_landmarks.cli.main import main

        return {"status": main(job["arguments"]), "peak_mb": memory_mb("VmHWM")}


def serve(name: str) -> None:
    # Libraries print to standard output too, so the answers get a copy of it to themselves.
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    contender = Contender({"ours": ours, "mediapipe": mediapipe, "dlib": dlib, "yunet": yunet}[name])
    for line in sys.stdin:
        job = json.loads(line)
        print(json.dumps(getattr(contender, job["do"])(job)), file=answers)


if __name__ == "__main__":
    serve(sys.argv[1])
