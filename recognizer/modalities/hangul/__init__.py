"""All 11,172 Hangul syllables, as one network of jamo and ligature models."""
