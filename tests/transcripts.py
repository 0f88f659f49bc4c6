"""A person's own ELAN file or TextGrid, written and read by other people's libraries."""

import pympi
from praatio import textgrid

from recognizer.corpus import recording_seconds


def write_transcript(recording, format, word, origin_ms=0):
    """A file beside `recording` with a tier of sentences, and one in which `word` is marked."""
    seconds = recording_seconds(recording)
    tiers = {"talk": (0.5, 2.5, "lumi and so on"), "words": (word.start, word.end, word.label)}
    if format == "textgrid":
        grid, file = textgrid.Textgrid(), recording.with_suffix(".TextGrid")
        for name, entry in tiers.items():
            grid.addTier(textgrid.IntervalTier(name, [entry], 0, seconds))
        grid.save(str(file), "short_textgrid", includeBlankSpaces=True)
        return file
    eaf, file = pympi.Eaf(), recording.with_suffix(".eaf")
    eaf.add_linked_file(recording.as_uri(), f"./{recording.name}", time_origin=origin_ms or None)
    for name, (start, end, label) in tiers.items():
        eaf.add_tier(name)
        eaf.add_annotation(name, *(round(1000 * x) - origin_ms for x in (start, end)), label)
    eaf.add_linguistic_type("gloss", "Symbolic_Association", timealignable=False)
    eaf.add_tier("gloss", "gloss", parent="talk")
    eaf.add_ref_annotation("gloss", "talk", 1000, "a translation")
    eaf.to_file(str(file))
    return file


def tiers_of(file):
    """Each tier's starts, ends and labels, by its name."""
    if file.suffix == ".eaf":
        eaf = pympi.Eaf(str(file))
        rows = {name: eaf.get_annotation_data_for_tier(name) for name in eaf.get_tier_names()}
        return {name: [(a / 1000, b / 1000, x) for a, b, x, *_ in rows[name]] for name in rows}
    tiers = textgrid.openTextgrid(str(file), includeEmptyIntervals=False).tiers
    return {t.name: [(round(a, 3), round(b, 3), x) for a, b, x in t.entries] for t in tiers}
