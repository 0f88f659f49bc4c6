"""Graphs, and inference over them. Nothing here knows about classes, audio or ink."""
