"""What `listen` does when it hears a label: running commands, and pressing keys."""
