// The microphone as blocks of samples, finding a word among them, and writing it as WAV.

import { AWAY } from "./store.js";

export const BLOCK_SECONDS = 0.02;
export const QUIETEST_DB = -60;

const blocksIn = (seconds) => Math.round(seconds / BLOCK_SECONDS);
const SHORTEST_SOUND = blocksIn(0.08); // a key's click is shorter
const PAUSE = blocksIn(0.6); // ends a word; the gaps within a phrase are shorter
const GAP = blocksIn(0.2); // parts two words; the closure of a stop consonant is shorter
const MARGIN = blocksIn(0.3); // kept on each side, for weak consonants and the room's noise
const ABOVE_NOISE_DB = 12;
const BELOW_PEAK_DB = 35;

const ADVICE = {
  NotAllowedError:
    "The microphone is blocked. Allow it for this page, with the icon beside the address, and in your system's privacy settings. Then try again.",
  NotFoundError: "No microphone was found. Plug one in, then try again.",
  NotReadableError:
    "The microphone could not be started. Close other programs that use it, then try again.",
};

/** Calls `onBlock({ samples, level, peak })`, with the level in decibels, until it is closed. */
export async function openMicrophone(onBlock, onLost) {
  const context = new AudioContext();
  let stream;
  const close = () => {
    stream?.getTracks().forEach((track) => track.stop());
    context.close();
  };
  try {
    await context.audioWorklet.addModule("tap.js");
  } catch {
    close();
    throw new Error(AWAY);
  }
  try {
    // Processing meant for calls would change the sound from one take to the next.
    const audio = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
    stream = await navigator.mediaDevices.getUserMedia({ audio });
  } catch (error) {
    close();
    throw new Error(ADVICE[error.name] ?? `The microphone could not be opened: ${error.message}`);
  }
  const tap = new AudioWorkletNode(context, "tap", {
    numberOfOutputs: 0,
    channelCount: 1,
    channelCountMode: "explicit",
    processorOptions: { size: Math.round(BLOCK_SECONDS * context.sampleRate) },
  });
  let warm = false;
  tap.port.onmessage = ({ data: samples }) => {
    // A microphone starts with digital silence, which would pass for the level of the room.
    warm ||= samples[0] !== 0;
    const peak = samples.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
    if (warm) onBlock({ samples, level: decibels(samples), peak });
  };
  stream.getTracks()[0].onended = onLost;
  context.createMediaStreamSource(stream).connect(tap);
  await context.resume();
  return { rate: context.sampleRate, close };
}

function decibels(samples) {
  const mean = samples.reduce((sum, value) => sum + value, 0) / samples.length;
  const power = samples.reduce((sum, value) => sum + (value - mean) ** 2, 0) / samples.length;
  return 10 * Math.log10(power + 1e-12);
}

/**
 * The blocks from `start` to `stop` that hold sound, how many `parts` with a gap between them it
 * has, and whether it has `ended`; or null.
 */
export function findWord(levels) {
  const sorted = levels.toSorted((a, b) => a - b);
  const noise = sorted[Math.floor(sorted.length / 10)];
  const threshold = Math.max(noise + ABOVE_NOISE_DB, sorted.at(-1) - BELOW_PEAK_DB, QUIETEST_DB);
  let first = null;
  let last = null;
  let run = 0;
  let parts = 0;
  levels.forEach((level, index) => {
    run = level > threshold ? run + 1 : 0;
    if (run === SHORTEST_SOUND && (last === null || index + 1 - run - last >= GAP)) parts++;
    if (run >= SHORTEST_SOUND) [first, last] = [first ?? index + 1 - run, index + 1];
  });
  if (first === null) return null;
  const ended = run === 0 && levels.length - last >= PAUSE;
  return { start: Math.max(first - MARGIN, 0), stop: last + MARGIN, parts, ended };
}

/** 16-bit little-endian samples. */
export function toPcm(blocks) {
  const size = 2 * blocks.reduce((sum, block) => sum + block.samples.length, 0);
  const view = new DataView(new ArrayBuffer(size));
  let at = 0;
  for (const { samples } of blocks) {
    for (const value of samples) {
      const level = Math.max(-32768, Math.min(32767, Math.round(value * 32768)));
      view.setInt16(2 * at++, level, true);
    }
  }
  return view;
}

/** At the microphone's own rate. */
export function toWav(blocks, rate) {
  const [header, pcm] = [new DataView(new ArrayBuffer(44)), toPcm(blocks)];
  let at = 0;
  const text = (letters) =>
    [...letters].forEach((letter) => header.setUint8(at++, letter.charCodeAt(0)));
  const short = (value) => header.setInt16((at += 2) - 2, value, true);
  const long = (value) => header.setUint32((at += 4) - 4, value, true);
  (text("RIFF"), long(36 + pcm.byteLength), text("WAVE"));
  (text("fmt "), long(16), short(1), short(1), long(rate), long(2 * rate), short(2), short(16));
  (text("data"), long(pcm.byteLength));
  return new Blob([header, pcm], { type: "audio/wav" });
}
