"""From frames to decisions. Importing this package makes its parts known to the model file."""
