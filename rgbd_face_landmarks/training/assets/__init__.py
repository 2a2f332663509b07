"""The source assets, made from their downloads."""
