"""Step 7, frame by frame: follow the faces that are known, search for new ones, and check the calibration."""

import math

from ...base.arrays import Array
from ...base.geometry.lens import project
from ...base.geometry.linear import compose, undo
from ...base.geometry.window import window_around
from ...face import Face
from ...model.stages import WholeModel
from ..diagnosis import diagnose
from ..finding import Wanted
from ..networks.frames import upright_frame
from ..pipeline import settle
from ..pose.head import Head
from ..pose.points import seen_pose
from ..report import describe
from ..shot import SAME_PLACE, Shot
from ..starts import at_track
from .clock import USUAL_INTERVAL, Clock
from .hidden import carry_hidden
from .lookout import Lookout
from .looks import UNLIKE, look_of, unlikeness
from .mounting import Mounting, quarters_of
from .registration import Registration
from .smoothing import OneEuro
from .tracks import Track, Tracks

LEARN_EVERY, LEARN_AT_FIRST = 15, 5  # frames; the second is for the first 30
SLOW = 0.12  # seconds; frames that lie further apart are each searched
# Frames between searches at another quarter turn, without faces and with: all three are tried within 30.
OTHER_ROLL_EVERY, OTHER_ROLL_AMONG_FACES = 7, 10
OTHER_ROLL_CONFIDENCE = 0.9  # few people lie down, and few cameras are on their side
READ_EVERY = 4  # frames, for a calm face
CALM_INTERVAL, CALM_MOVE = 0.05, 0.012  # seconds and metres between frames
LEAP, LEAP_PER_SECOND = 0.13, 0.5  # metres from where a head should be
TIME_TO_SWAP = 0.4  # seconds between frames, in which someone else could step into a face's place
FIRST_DIAGNOSIS, RAREST_DIAGNOSIS = 8, 128  # frames between them; the wait doubles


class Stream:
    """What one camera's frames have shown so far."""

    def __init__(self, model: WholeModel) -> None:
        self.model, self.tracks = model, Tracks()
        self.reset()

    def reset(self) -> None:
        self._clock, self._mounting, self._registration = Clock(), Mounting(), Registration()
        self._faults: dict[str, str] = {}
        self._rolled = False
        self._start_afresh()

    def _start_afresh(self) -> None:
        self.tracks.clear()
        self._camera: Array | None = None
        self._frame = self._next_diagnosis = 0
        self._diagnosis_wait = FIRST_DIAGNOSIS
        self._lookout = Lookout(self.model)

    @property
    def notes(self) -> dict[str, str]:
        notes = dict(self._faults)
        if corrected := self._registration.note():
            notes["registration"] = corrected
        if self._rolled:
            degrees = 90 * quarters_of(-self._mounting.roll)
            notes["roll"] = f"Faces lie as if the camera were rolled {degrees} degrees clockwise."
        return notes

    def step(
        self,
        shot: Shot,
        stamp: float,
        camera_pose: Array | None,
        wanted: Wanted,
        find_roll: bool,
        remember_for: float,
        smoothing: bool,
    ) -> list[Face]:
        """`camera_pose` (3, 4) is the image camera's.

        `wanted.roll` holds unless the stream is to `find_roll`.
        """
        tracks, interval = self.tracks, self._clock.advance(stamp, remember_for)
        if interval is None:
            self._start_afresh()
            interval = USUAL_INTERVAL
        if not find_roll:
            self._mounting.roll = wanted.roll
        elif camera_pose is not None:
            self._mounting.follow_frame(camera_pose)
        if wanted.roll != self._mounting.roll:
            wanted = wanted._replace(roll=self._mounting.roll)
        motion = self._camera_motion(shot, camera_pose)
        self._lookout.advance(motion)
        for track in tracks.live + tracks.lost:
            track.advance(motion, interval)
        if self._registration.correction is not None and shot.picture is not None and shot.depth.size:
            shot = shot._replace(depth_to_image=compose(self._registration.correction, shot.depth_to_image))

        if tracks.lost:
            tracks.forget(remember_for)
        tracks.keep_nearest(wanted.faces)
        tracks.keep({t: head for t in tracks.live if (head := self._follow(shot, t, wanted, interval))})
        missing = [
            track for track in tracks.lost if self._miss(shot, track, interval, camera_pose is not None)
        ]
        self._search(shot, wanted, interval, bool(missing), find_roll)
        self._check(shot)
        faces = [self._face(shot, track, smoothing) for track in tracks.live]
        every = LEARN_AT_FIRST if self._frame < 30 else LEARN_EVERY
        if tracks.live and (interval > SLOW or self._frame % every == 1):
            self._learn(shot, camera_pose, find_roll)
        self._frame += 1
        return faces

    def _camera_motion(self, shot: Shot, camera_pose: Array | None) -> Array | None:
        """From the depth camera's coordinates of the last frame to this one's, if both are known."""
        before, self._camera = (
            self._camera,
            None if camera_pose is None else compose(camera_pose, shot.depth_to_image),
        )
        return None if before is None or self._camera is None else undo(self._camera, before)

    def _look(self, shot: Shot, head: Head) -> Array | None:
        if shot.picture is None or not head.lit:
            return None
        seen = seen_pose(head.pose, head.state, shot.depth_to_image)
        return look_of(shot.picture, shot.image_lens, upright_frame(seen, SAME_PLACE, self._mounting.roll))

    def _follow(self, shot: Shot, track: Track, wanted: Wanted, interval: float) -> Head | None:
        """A head that has leapt, or looks different, is left to the search, which weighs every claim."""
        due = (self._frame + track.id) % READ_EVERY == 0
        calm = not due and interval < CALM_INTERVAL and track.miss(track.head) < CALM_MOVE
        starts = at_track(self.model, shot, track.head, track.expected, wanted.roll, calm)
        head = settle(self.model, shot, starts, track.head)
        if not (head and wanted.accepts(head)):
            return None
        if head.has_depth and track.head.has_depth and track.miss(head) > LEAP + LEAP_PER_SECOND * interval:
            return None
        return (
            None
            if interval > TIME_TO_SWAP and unlikeness(track.look, self._look(shot, head)) > UNLIKE
            else head
        )

    def _miss(self, shot: Shot, track: Track, interval: float, knows_the_camera: bool) -> bool:
        """Whether a lost face may be in view. Its time runs only while its head should show, and does not."""
        (height, width), seen = shot.image_size, compose(shot.depth_to_image, track.pose)
        u, v = project(shot.image_lens, seen[:, 3].reshape(1, 3).copy())[0].tolist()
        if knows_the_camera and not (seen[2, 3] > 0 and 0 <= u < width and 0 <= v < height):
            track.stop()
            return False
        pose, unbroken = track.pose.copy(), track.missed < 2 * SLOW and track.absent > interval
        if unbroken and carry_hidden(
            window_around(shot.depth, shot.depth_lens, pose), pose, self._mounting.roll
        ):
            track.pose = pose
            track.stop()
            return True
        track.missed += interval
        return True

    def _search(self, shot: Shot, wanted: Wanted, interval: float, missing: bool, find_roll: bool) -> None:
        """A hurried frame has time for one search only. A missing face is worth any frame's time."""
        tracks, lookout = self.tracks, self._lookout
        hurried = bool(tracks.live) and interval <= SLOW and not (missing and len(tracks.live) < wanted.faces)
        other_roll = self._frame % (OTHER_ROLL_AMONG_FACES if tracks.live else OTHER_ROLL_EVERY) == 2
        if not (hurried and other_roll and len(tracks.live) < wanted.faces):
            self._admit(shot, wanted, lookout.go_on(shot, wanted, tracks.heads, hurried))
        if self._frame == 0 and find_roll and quarters_of(wanted.roll) and not tracks.live:
            upright = wanted._replace(roll=0.0)  # the fixed frame's z may not be up
            self._admit(shot, wanted, lookout.glance(shot, upright, [], False))
        if other_roll and len(tracks.live) < wanted.faces:
            least = max(wanted.min_confidence, OTHER_ROLL_CONFIDENCE)
            rolled = wanted._replace(roll=self._mounting.next_other(), min_confidence=least)
            self._admit(shot, wanted, lookout.glance(shot, rolled, tracks.heads, hurried))

    def _admit(self, shot: Shot, wanted: Wanted, heads: list[Head]) -> None:
        if heads and "disagreement" in self._faults:
            heads = [head for head in heads if head.lit or shot.picture is None]
        if heads:
            self.tracks.admit(heads, [self._look(shot, head) for head in heads])
            self.tracks.keep_nearest(wanted.faces)

    def _learn(self, shot: Shot, camera_pose: Array | None, find_roll: bool) -> None:
        """What changes slowly: how people look, how the camera is mounted, and how it is out of register."""
        live = self.tracks.live
        for track in live:
            track.look = look if (look := self._look(shot, track.head)) is not None else track.look
        if find_roll:
            self._mounting.follow_faces([track.head.pose for track in live], camera_pose)
            self._rolled = quarters_of(self._mounting.roll) != 0
        if shot.depth.size:
            self._registration.learn(self.tracks.heads, [math.hypot(*t.velocity.tolist()) for t in live])

    def _check(self, shot: Shot) -> None:
        if shot.picture is None or not shot.depth.size:
            return
        if any(track.head.lit and track.head.has_depth for track in self.tracks.live):
            self._faults, self._next_diagnosis = {}, self._frame + RAREST_DIAGNOSIS
        elif self._frame >= self._next_diagnosis:
            self._faults |= diagnose(self.model, shot, self._mounting.roll)
            self._next_diagnosis = self._frame + self._diagnosis_wait
            self._diagnosis_wait = min(2 * self._diagnosis_wait, RAREST_DIAGNOSIS)
            if "disagreement" in self._faults:
                self.tracks.live = [track for track in self.tracks.live if track.head.lit]

    def _face(self, shot: Shot, track: Track, smoothing: bool) -> Face:
        moving = shot.depth_to_image if self._camera is None else self._camera, track.velocity
        if not smoothing:
            track.smoother = OneEuro()
        return describe(self.model, shot, track.head, track.id, track.smoother, moving)
