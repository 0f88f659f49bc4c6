"""The first models: their paths, their sizes and a first alignment."""
