"""Experiments that train and score: the papers' claims, and the shipped model on held-out people."""
