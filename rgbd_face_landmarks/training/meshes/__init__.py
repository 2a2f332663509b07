"""Triangle meshes: the morphable head, simple solids, and a rasteriser."""
