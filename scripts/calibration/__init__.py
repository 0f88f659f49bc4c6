"""Fitting the decision on speech to validation speakers and held-out talk."""
