import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from recognizer import Model, load_sample
from tests.live import scenes
from tests.web.commands import answers, nearly, write_wav

FORMATS = Path(__file__).parents[1] / "storage/formats"


def node(site, script, given):
    """What `script` prints as JSON. It must exit by itself, and without a warning."""
    if not shutil.which("node"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("there is no node on PATH")
    opening = "import fs from 'node:fs'; const given = JSON.parse(fs.readFileSync(0, 'utf8'));"
    command = ["node", "--input-type=module", "--eval", opening + script]
    done = subprocess.run(
        command,
        input=json.dumps(given),
        cwd=site,
        capture_output=True,
        encoding="utf-8",
        timeout=600,
    )
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


def test_node_hears_what_the_command_hears_and_names_what_is_wrong(site, tmp_path, monkeypatch):
    sound = scenes.scene(1, scenes.WAKE, 0.5, scenes.LAMP, 0.2, scenes.ON, 1)
    path = write_wav(tmp_path / "scene.wav", sound, scenes.RATE)
    (grammar := tmp_path / "lamp.jsgf").write_text(scenes.GRAMMAR)
    script = """
    import { load } from './recognizer.js';
    const model = await load('words.hmm');
    const samples = new Int16Array(Uint8Array.from(fs.readFileSync(given.path)).buffer, 44);
    const hear = async (options) => {
      const stream = await model.stream(16000, { falseAlarms: 5, ...options });
      return [...(await stream.feed(samples)), ...(await stream.finish())];
    };
    const ended = await model.stream(16000);
    await ended.finish();
    const faults = await Promise.all([
      model.recognize([[[0, 0], [1, 1]]]),
      model.recognize({ samples }),
      model.recognize({ samples: new Float32Array([NaN]), rate: 16000 }),
      model.recognize({ samples: new Int16Array(601 * 8000), rate: 8000 }),
      model.recognize('clip.wav'),
      model.recognize({ samples, rate: 16000 }, { top: 'all' }),
      model.stream(16000, { wake: 'unheard of' }),
      model.stream(16000, { false_alarms: 1 }),
      model.listen(console.log),
      ended.feed(samples),
    ].map((call) => call.catch((error) => error.message)));
    const said = await model.recognize({ samples, rate: 16000 }, { connected: true, top: 1 });
    console.log(JSON.stringify([await hear(), await hear(given.options), said, faults]));
    """
    options = {"wake": scenes.WAKE, "grammar": scenes.GRAMMAR}
    words, commands, said, faults = node(site, script, {"path": str(path), "options": options})

    assert scenes.labels(words) == [scenes.WAKE, scenes.LAMP, scenes.ON]
    assert words == nearly(answers("spot", site / "words.hmm", path, *scenes.SLACK)[0]["words"])
    assert scenes.labels(commands) == [scenes.WAKE, f"{scenes.LAMP} {scenes.ON}"]
    with path.open() as piped:
        monkeypatch.setattr("sys.stdin", piped)
        sentences = ("--wake", scenes.WAKE, "--grammar", grammar, *scenes.SLACK)
        assert commands == nearly(answers("listen", site / "words.hmm", "-", *sentences))
    expected = answers("recognize", site / "words.hmm", path, "--connected", "--top", 1)
    assert [said] == nearly(expected)
    causes = (
        *("the model reads audio", "the rate must be", "NaN", "limit of 600 seconds"),
        *("Float32Array", "top must be a whole number", "unheard of", "false_alarms is no option"),
        *("use stream()", "is finished"),
    )
    for fault, cause in zip(faults, causes, strict=True):
        assert cause in fault
        assert "Traceback" not in fault


def test_every_kind_of_model_answers_in_webassembly_as_it_does_here(site):
    """Its integers have 32 bits, and much of the library is left out. One Python serves all."""
    cases, expected = [], []
    for path in sorted(FORMATS.glob("*/*.hmm")):
        source = path.parent / json.loads(path.with_suffix(".json").read_text())["sample"]
        model = Model.load(path)
        sample = load_sample(source, raw=model.reads.raw)
        if model.kind == "audio":
            cases.append([str(path), {"rate": sample.rate}, sample.samples.tolist()])
        else:
            rows = sample.strokes if model.kind == "ink" else sample
            cases.append([str(path), {"rows": [row.tolist() for row in rows]}])
        expected += answers("recognize", path, source, "--top", 1)
    script = """
    import { startPython } from './runtime/python.js';
    const { call } = await startPython();
    console.log(JSON.stringify(given.map(([path, named, samples]) => {
      const loaded = call('load', '{}', Uint8Array.from(fs.readFileSync(path)));
      const data = samples && Float32Array.from(samples);
      const { result, error } = call('recognize', JSON.stringify({ ...named, top: 1 }), data);
      return loaded.error ?? error ?? result;
    })));
    """
    for (path, *_), found, answer in zip(cases, node(site, script, cases), expected, strict=True):
        assert found == nearly(answer), f"{path}: {found}"
