"""Everything that builds a model. Never imported at run time."""
