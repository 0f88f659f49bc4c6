"""What is fitted on held-out samples: the weights of the scores, and rejection."""
