"""The parts of `scripts/speed.py product` and `scripts/speed.py listening`."""
