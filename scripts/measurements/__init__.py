"""What `accuracy.py` measures, a module for each task."""
