"""What graphs and densities exchange, so that neither imports the other."""
