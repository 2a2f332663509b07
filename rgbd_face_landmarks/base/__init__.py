"""What everything else stands on: arrays, compiling, limits, files and geometry."""
