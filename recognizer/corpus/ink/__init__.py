"""The formats of digital ink."""
