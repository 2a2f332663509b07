"""Rendered depth scenes and face crops, as sensors would give them."""
