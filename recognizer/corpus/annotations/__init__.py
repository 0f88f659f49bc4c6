"""Labels with times, as annotation tools keep them."""
