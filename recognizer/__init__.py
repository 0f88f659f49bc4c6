"""Learn spoken words or pen-drawn characters from examples."""
