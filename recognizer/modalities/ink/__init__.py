"""Pen-drawn characters."""
