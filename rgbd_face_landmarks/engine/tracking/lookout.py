"""When a stream searches for new faces, and how much of a search one frame takes on."""

from collections.abc import Iterable

from ...base.arrays import Array
from ...model.stages import WholeModel
from ..finding import Candidate, Wanted, candidates_in, faces_among, is_on
from ..pose.head import Head
from ..shot import Shot

SEARCH_EVERY = 5  # frames, while faces are tracked; twice as many with all places taken
BUDGET, MOST_FRAMES = 3, 4  # candidates a frame in a hurry; more only if the rest would wait too long
NEARER_BY = 0.15  # metres, to take the place of a tracked face


class Lookout:
    """A frame is `hurried` if its stream is fast, and has faces to follow and none missing."""

    def __init__(self, model: WholeModel) -> None:
        self._model, self._searches, self._frames_to_wait = model, 0, 0
        self._waiting: list[list[Candidate]] = []  # a share for each of the next frames

    def advance(self, motion: Array | None) -> None:
        """On to the next frame, as for a track."""
        self._frames_to_wait -= 1
        if motion is not None and self._waiting:
            self._waiting = [[candidate.moved(motion) for candidate in share] for share in self._waiting]

    def go_on(self, shot: Shot, wanted: Wanted, known: list[Head], hurried: bool) -> list[Head]:
        """New faces among the candidates that are waiting, or else from a new search, if one is due."""
        full = len(known) == wanted.faces
        if hurried and not (self._waiting or self._frames_to_wait <= 0):
            return []
        if full:
            farthest = max(head.distance for head in known) - NEARER_BY
            wanted = wanted._replace(max_distance=min(wanted.max_distance, farthest))
        if hurried and self._waiting:
            heads = faces_among(self._model, shot, wanted, self._waiting.pop(0), known)
        else:
            now, self._waiting = self._shares(shot, wanted, known, hurried)
            heads = faces_among(self._model, shot, wanted, now, known)
            self._frames_to_wait = SEARCH_EVERY * (1 + (len(known) + len(heads) >= wanted.faces))
        return [head for head in heads if not full or head.distance < wanted.max_distance]

    def glance(self, shot: Shot, wanted: Wanted, known: list[Head], hurried: bool) -> list[Head]:
        """A search beside the usual ones. What the frame has no time for is left out."""
        return faces_among(self._model, shot, wanted, self._shares(shot, wanted, known, hurried)[0], known)

    def _shares(
        self, shot: Shot, wanted: Wanted, known: list[Head], hurried: bool
    ) -> tuple[Iterable[Candidate], list[list[Candidate]]]:
        """The candidates for this frame, and those for the next ones. In a hurry, the strongest go first."""
        candidates = candidates_in(self._model, shot, wanted, self._searches)
        self._searches += 1
        if not hurried:
            return candidates, []
        new = [each for each in candidates if not any(is_on(each.position, head) for head in known)]
        new.sort(key=lambda candidate: -candidate.mass)
        size = max(BUDGET, -(-len(new) // MOST_FRAMES))
        return new[:size], [new[first : first + size] for first in range(size, len(new), size)]
