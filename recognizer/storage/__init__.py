"""What is kept on disk: the model file and the feature cache."""
