"""The Hangul script: how syllables are built and written, and synthetic handwriting."""
