"""Discriminative training. `refine` is the way in."""
