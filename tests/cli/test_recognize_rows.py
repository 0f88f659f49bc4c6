import json

import pytest

from recognizer import Ink, train
from recognizer.cli import main


def test_a_bad_row_does_not_cost_the_rest_of_its_file(tmp_path, capsys):
    lines = {"across": [[[0, 0], [9, 0]]], "down": [[[0, 0], [0, 9]]]}
    model, path = tmp_path / "m.hmm", tmp_path / "ink.jsonl"
    train([Ink(strokes) for strokes in lines.values()], list(lines), "classic").save(model)
    first, last = (json.dumps({"strokes": strokes}) for strokes in lines.values())
    path.write_text(f'{first}\n{{"strokes": []}}\n{last}\n')
    with pytest.raises(SystemExit) as stop:
        main(["recognize", str(model), str(path), "--json"])
    before, bad, after = map(json.loads, capsys.readouterr().out.splitlines())
    assert stop.value.code == 1
    assert (bad["source"], set(bad)) == (f"{path}:2", {"source", "error"})
    assert [each["alternatives"][0]["label"] for each in (before, after)] == list(lines)
