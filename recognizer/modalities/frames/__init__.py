"""Users' own sequences of frames or symbols."""
