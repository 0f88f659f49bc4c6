// A model of hmm-recognizer in a web page or in Node. `recognizer.d.ts` describes each call.

import { inNode, read, startWorker } from "./runtime/host.js";

// What each option must be, and the test for that.
const TEXT = ["text", (value) => typeof value === "string"];
const SWITCH = ["true or false", (value) => typeof value === "boolean"];
const LISTENING = {
  falseAlarms: ["a number", Number.isFinite],
  wake: ["a label or a list of them", (value) => [value].flat().every(TEXT[1])],
  grammar: TEXT,
};
const RECOGNISING = {
  top: ["a whole number", Number.isInteger],
  threshold: ["from 0 to 1", (value) => Number.isFinite(value) && value >= 0 && value <= 1],
  connected: SWITCH,
  grammar: TEXT,
  rightToLeft: SWITCH,
};

export async function load(source) {
  const connection = new Connection(await startWorker());
  try {
    const isAddress = typeof source === "string" || source instanceof URL;
    const bytes = isAddress ? await read(source) : await new Blob([source]).arrayBuffer();
    return new Model(connection, await connection.call("load", {}, new Uint8Array(bytes)));
  } catch (error) {
    connection.close();
    throw error;
  }
}

class Model {
  #connection;
  #microphones = new Set();

  constructor(connection, description) {
    this.#connection = connection;
    Object.assign(this, description);
  }

  async recognize(sample, options = {}) {
    const named = forPython(options, RECOGNISING);
    if (Array.isArray(sample))
      return this.#connection.call("recognize", { ...named, rows: sample });
    const { samples, rate, channels } = sample?.getChannelData ? flattened(sample) : (sample ?? {});
    return this.#connection.call("recognize", { ...named, rate, channels }, floats(samples));
  }

  async stream(rate, options = {}) {
    const stream = await this.#open(rate, options);
    return {
      feed: async (samples) => this.#connection.call("feed", { stream }, floats(samples)),
      finish: () => this.#connection.call("finish", { stream }),
    };
  }

  async listen(onWord, { onError = console.error, microphone, ...options } = {}) {
    if (!globalThis.AudioWorkletNode) {
      const advice = inNode ? "in Node, use stream()" : "serve the page by HTTPS or from localhost";
      throw new Error(`there is no microphone here; ${advice}`);
    }
    // Long buffers wake the audio thread seldom, and blocks are 80 ms anyway.
    const [connection, context] = [this.#connection, new AudioContext({ latencyHint: 0.04 })];
    let stream, input;
    const release = () => {
      if (!microphone) input?.getTracks().forEach((track) => track.stop());
      if (this.#microphones.delete(release)) context.close();
    };
    const stop = async () => {
      release();
      if (!connection.listeners.has(stream)) return;
      const last = await connection.call("finish", { stream });
      connection.listeners.delete(stream);
      last.forEach((word) => onWord(word));
    };
    const fail = (error) => {
      release();
      if (connection.listeners.delete(stream)) onError(error);
    };
    this.#microphones.add(release);
    try {
      stream = await this.#open(context.sampleRate, options);
      await context.audioWorklet.addModule(new URL("runtime/worklet.js", import.meta.url));
      // Processing meant for calls would make words sound unlike the takes that taught them.
      const audio = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
      input = microphone ?? (await navigator.mediaDevices.getUserMedia({ audio }));
      const mono = { numberOfOutputs: 0, channelCount: 1, channelCountMode: "explicit" };
      const tap = new AudioWorkletNode(context, "recognizer", mono);
      context.createMediaStreamSource(input).connect(tap);
      // Sound goes straight from the audio thread to the worker, however busy the page is.
      connection.hear(stream, tap.port, (words) => words.forEach((word) => onWord(word)), fail);
    } catch (error) {
      release();
      if (stream) connection.call("finish", { stream }).catch(() => {});
      throw error;
    }
    const [track] = input.getAudioTracks();
    track.addEventListener("ended", () => fail(new Error("the microphone was lost")));
    context.resume();
    return { stop };
  }

  close() {
    this.#microphones.forEach((release) => release());
    this.#connection.close();
  }

  async #open(rate, options) {
    const stream = ++this.#connection.streams;
    const named = forPython(options, LISTENING);
    await this.#connection.call("open", { ...named, stream, rate: rate ?? null });
    return stream;
  }
}

/** Calls to the worker, which answers them in order. */
class Connection {
  streams = 0;
  listeners = new Map();
  #worker;
  #waiting = [];
  #failure = null;

  constructor(worker) {
    this.#worker = worker;
    worker.onmessage = ({ data: { stream, result, error, fatal } }) => {
      if (fatal) return this.close(new Error(fatal));
      const [resolve, reject] = (stream ? this.listeners.get(stream) : this.#waiting.shift()) ?? [];
      if (!this.#waiting.length) worker.unref?.(); // so that Node can exit
      error ? reject?.(new Error(error)) : resolve?.(result);
    };
    worker.onerror = ({ message }) =>
      this.close(new Error(message ?? "cannot start runtime/worker.js; is the folder whole?"));
  }

  call(method, named, data) {
    return new Promise((resolve, reject) => {
      if (this.#failure) throw this.#failure;
      const message = { method, named: JSON.stringify(named), data };
      this.#worker.postMessage(message, data ? [data.buffer] : []);
      this.#worker.ref?.();
      this.#waiting.push([resolve, reject]);
    });
  }

  hear(stream, port, onWords, onError) {
    this.listeners.set(stream, [onWords, onError]);
    this.#worker.postMessage({ stream, port }, [port]);
  }

  close(failure) {
    this.#failure ??= failure ?? new Error("the model is closed");
    this.#worker.terminate();
    const told = [...this.#waiting.splice(0), ...(failure ? this.listeners.values() : [])];
    told.forEach(([, reject]) => reject(this.#failure));
    this.listeners.clear();
  }
}

function forPython(options, known) {
  const entries = Object.entries(options).map(([name, value]) => {
    if (!known[name]) throw new Error(`${name} is no option; use ${Object.keys(known).join(", ")}`);
    const [kind, isRight] = known[name];
    if (value != null && !isRight(value)) throw new Error(`${name} must be ${kind}, not ${value}`);
    return [name.replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`), value ?? undefined];
  });
  return Object.fromEntries(entries);
}

/** A copy, which the worker may keep. */
function floats(samples) {
  if (samples instanceof Float32Array) return samples.slice();
  if (samples instanceof Int16Array) return Float32Array.from(samples, (value) => value / 32768);
  throw new Error("sound must be samples in a Float32Array or an Int16Array");
}

function flattened(buffer) {
  const { length, numberOfChannels: channels, sampleRate: rate } = buffer;
  const samples = new Float32Array(channels * length);
  for (let each = 0; each < channels; each++)
    samples.set(buffer.getChannelData(each), each * length);
  return { samples, rate, channels };
}
