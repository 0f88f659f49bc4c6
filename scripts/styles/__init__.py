"""Ways of writing, for the starter models of ink."""
