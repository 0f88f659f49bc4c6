"""From labelled samples to a model. `pipeline` gives the order of the stages."""
