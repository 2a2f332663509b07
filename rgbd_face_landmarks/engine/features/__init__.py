"""Eyes and mouth, read on views of their own, and the signals that come of them."""
