"""Where the results of `run` go."""
