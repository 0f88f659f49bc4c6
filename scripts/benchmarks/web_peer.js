// openWakeWord's three models on each 80 ms of sound, as its own Python runs them.

import * as ort from "./ort.wasm.bundle.min.mjs";

ort.env.wasm.numThreads = 1;
const models = (async () => {
  const opened = [];
  for (const name of ["melspectrogram", "embedding_model", "alexa_v0.1"]) {
    const session = await ort.InferenceSession.create(`${name}.onnx`);
    opened.push(async (values, shape) => {
      const input = { [session.inputNames[0]]: new ort.Tensor("float32", values, shape) };
      return (await session.run(input))[session.outputNames[0]].data;
    });
  }
  return opened;
})();
const [sound, mels, embeddings] = [1280 + 480, 76 * 32, 16 * 96].map((n) => new Float32Array(n));

function shifted(buffer, fresh) {
  buffer.copyWithin(0, fresh.length).set(fresh, buffer.length - fresh.length);
  return buffer;
}

async function score(samples) {
  const [mel, embed, word] = await models;
  const spectra = await mel(
    shifted(
      sound,
      samples.map((x) => x * 32768),
    ),
    [1, sound.length],
  );
  const embedding = await embed(
    shifted(
      mels,
      spectra.map((x) => x / 10 + 2),
    ),
    [1, 76, 32, 1],
  );
  return (await word(shifted(embeddings, embedding), [1, 16, 96]))[0];
}

let turn = models;
onmessage = async ({ data }) => {
  if (data instanceof MessagePort)
    data.onmessage = ({ data }) => (turn = turn.then(() => score(data)));
  else postMessage(await score(data));
};
