"""Teaching the hybrid's networks. `hybrid` is the way in."""
