"""The stages of `distil.py`. They need torch and transformers, which users never do."""
