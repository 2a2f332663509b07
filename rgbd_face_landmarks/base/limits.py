"""The largest input that is accepted. Each limit is well above what real cameras send."""

MAX_IMAGE_SIDE = 8192
MAX_IMAGE_PIXELS = 32_000_000
MAX_FACES = 64
MAX_MODEL_BYTES = 512_000_000
MAX_CANDIDATES = 96  # examined in one frame, the strongest first
