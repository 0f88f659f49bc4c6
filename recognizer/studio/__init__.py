"""A local page for making a corpus, training on it and trying the model."""
