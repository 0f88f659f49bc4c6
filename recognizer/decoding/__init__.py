"""From the scores of frames to a decision on a whole sample."""
