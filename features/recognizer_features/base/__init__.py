"""What the front ends and the recogniser both stand on: errors, storage tags and compilation."""
