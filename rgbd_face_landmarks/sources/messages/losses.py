"""What pairing lost of a whole recording, in words."""

import math

from .pairing import MOST_WAITING_BYTES, MOST_WAITING_MESSAGES, Pairer


def losses(pairer: Pairer, image_topic: str | None, depth_topic: str | None) -> str | None:
    """How many messages had no partner, and why, as far as can be told."""
    images, depths = pairer.images, pairer.depths
    if images.received == depths.received == pairer.pairs:
        return None
    streams = (image_topic, images, depths), (depth_topic, depths, images)
    lost = [
        f"{own.received - pairer.pairs} of {own.received} on {topic}"
        for topic, own, _ in streams
        if own.received > pairer.pairs
    ]
    causes = [
        f"{topic} {verb} {gap:.2f} s {when}"
        for topic, own, other in streams
        for verb, gap, when in (
            ("starts", own.span[0] - other.span[0], "late"),
            ("ends", other.span[1] - own.span[1], "early"),
        )
        if pairer.pairs and gap > 2 * own.period()
    ]
    if (not causes and pairer.pairs < 0.9 * min(images.received, depths.received) - 1) or not pairer.pairs:
        if not pairer.pairs and pairer.smallest_miss < math.inf:
            causes.append(f"the nearest stamps are {1000 * pairer.smallest_miss:.1f} ms apart")
        if pairer.pairs and (images.overflowed or depths.overflowed):
            causes.append(
                f"at most {MOST_WAITING_BYTES // 10**6} MB or {MOST_WAITING_MESSAGES} messages "
                "of a stream wait for the other"
            )
        causes.append("try --max-stamp-gap or --pair-by-arrival")
    elif not causes and not 0.8 < images.period() / depths.period() < 1.25:
        causes.append(f"they run at {1 / images.period():.0f} and {1 / depths.period():.0f} Hz")
    return "; ".join([f"{pairer.pairs} frames were paired, and {' and '.join(lost)} had no partner", *causes])
