"""A model and the run-only core as static files, for a web page or Node."""
