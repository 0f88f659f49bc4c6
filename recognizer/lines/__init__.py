"""Reading lines of ink: which strokes make each symbol, and in what order."""
