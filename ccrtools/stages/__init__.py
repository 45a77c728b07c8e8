"""Plain functions from frames to frames."""
