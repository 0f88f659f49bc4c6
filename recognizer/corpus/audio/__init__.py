"""Recordings, in any common format."""
