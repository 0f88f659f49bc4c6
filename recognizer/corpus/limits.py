"""The limits on input. Each is far above real use; docs/reference/limits.md states them."""

CLIP_SECONDS = 600  # of a recording that is held in memory whole
STREAM_SECONDS = 24 * 3600  # of one that is read block by block
SAMPLE_RATES = (4_000, 384_000)
CHANNELS = 16
FILE_BYTES = 256 * 2**20  # of any file but a recording
RECORD_BYTES = 32 * 2**20  # of what is parsed in one piece: an XML or JSON document, a JSON line
POINTS = 100_000  # in one drawing
FILE_POINTS = 30_000_000  # in all the drawings of one file, which may share strokes
FRAMES = 100_000  # in one sequence of the user's own
NESTING = 64  # of XML elements, brackets and references
INCLUDES = 64  # files read for one UNIPEN file
LABEL_CHARACTERS = 1_000
ERASING = 20_000_000  # points of a drawing, times the points of its eraser's strokes
TYPED_WORDS, TYPED_CHARACTERS, TYPED_SECONDS = 1000, 200, 15  # in one run; of one word
