"""What is particular to each kind of sample. `planning.Modality` says what a package offers."""
