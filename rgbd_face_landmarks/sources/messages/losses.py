"""What pairing lost of a whole recording, in words."""

import math

from .pairing import MOST_WAITING_BYTES, MOST_WAITING_MESSAGES, Pairer, Stream


def losses(pairer: Pairer, image_topic: str | None, depth_topic: str | None) -> str | None:
    """How many messages had no partner, and why, as far as can be told."""
    streams = {image_topic: pairer.images, depth_topic: pairer.depths}
    lost = [
        f"{stream.received - pairer.pairs} of {stream.received} on {topic}"
        for topic, stream in streams.items()
        if stream.received > pairer.pairs
    ]
    if not lost:
        return None
    causes = [
        *_absences(image_topic, pairer.images, pairer.depths),
        *_absences(depth_topic, pairer.depths, pairer.images),
    ]
    return "; ".join([f"{' and '.join(lost)} had no partner", *(causes or _mismatches(pairer))])


def _absences(topic: str | None, own: Stream, other: Stream) -> list[str]:
    if not own.received:
        return [f"nothing usable came on {topic}"]
    gaps = (
        ("starts {:.2f} s late", own.span[0] - other.span[0]),
        ("ends {:.2f} s early", other.span[1] - own.span[1]),
    )
    return [f"{topic} {text.format(gap)}" for text, gap in gaps if other.received and gap > 2 * own.period()]


def _mismatches(pairer: Pairer) -> list[str]:
    images, depths = pairer.images, pairer.depths
    fewer, remedy = min(images.received, depths.received), "try --max-stamp-gap or --pair-by-arrival"
    if not pairer.pairs and pairer.smallest_miss < math.inf:
        return [f"the nearest stamps are {1000 * pairer.smallest_miss:.1f} ms apart", remedy]
    if pairer.pairs < 0.9 * fewer - 1:
        bound = (
            f"at most {MOST_WAITING_BYTES // 10**6} MB or {MOST_WAITING_MESSAGES} messages wait for a partner"
        )
        return [bound, remedy] if images.overflowed or depths.overflowed else [remedy]
    if fewer > 2 and not 0.8 < images.period() / depths.period() < 1.25:
        return [f"they run at {1 / images.period():.0f} and {1 / depths.period():.0f} Hz"]
    return []
