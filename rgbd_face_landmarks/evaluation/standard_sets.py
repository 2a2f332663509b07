"""The sets that the project's figures come from, by their folders."""

from typing import NamedTuple


class StandardSet(NamedTuple):
    scores: tuple[str, ...]
    people: int | None = None  # in every frame
    note: str = ""  # to show beside the figures


STANDARD_SETS = {
    "rooms": StandardSet(("rooms",)),
    "rooms/turning": StandardSet(("ids", "panning", "without_depth", "covered_mouth", "prints")),
    "rooms/class_crowd": StandardSet(("ids",)),
    "biwi/11": StandardSet(
        ("pose", "pose_tracked", "range", "lag", "slow_streams"),
        note="rebuilt from 8-bit head crops, so not comparable with published BIWI figures",
    ),
    "biwi/01": StandardSet(("pose", "jitter", "counts"), people=1),
    "lidf/test": StandardSet(("lidf_unseen",)),
    "300w_common": StandardSet(("300w",)),
    "300w_hard": StandardSet(("300w", "image_alone")),
    "yale": StandardSet(("eyes",)),
    "standing": StandardSet(("counts", "panning", "fixed_frame", "rolled", "prints"), people=1),
    "speaking": StandardSet(("covered_mouth", "prints")),
    "shaken": StandardSet(("counts",), people=1),
    "near": StandardSet(("counts",), people=1),
    "rap3df": StandardSet(("counts",), people=1),
    "kitchen": StandardSet(("counts",), people=0),
}
