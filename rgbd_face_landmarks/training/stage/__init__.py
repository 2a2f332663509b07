"""A furnished room and dressed figures, for the bundled clip and for the README. Nobody in them is real."""
