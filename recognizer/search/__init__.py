"""Token passing over grammars and networks of units."""
