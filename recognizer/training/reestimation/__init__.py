"""Maximum likelihood re-estimation."""
