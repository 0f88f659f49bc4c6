// Answers the calls of `recognizer.js`, in order, with Python's `Session`.

import { parentPort } from "./host.js";
import { startPython } from "./python.js";

const python = startPython();
const called = new Set();

// Not awaited, since a browser drops the messages that come before there is a handler.
parentPort().then((parent) => {
  const die = (error) => parent.postMessage({ fatal: `the recogniser failed: ${error.message}` });
  python.catch(die);
  parent.onmessage = ({ data }) => python.then((ready) => answer(parent, ready, data)).catch(die);
});

async function answer(parent, { call, keepBytecode }, { method, named, data, stream, port }) {
  if (port) {
    const same = JSON.stringify({ stream });
    port.onmessage = ({ data: samples }) => {
      const reply = call("feed", same, samples);
      if (reply.error || reply.result.length) parent.postMessage({ stream, ...reply });
    };
    return;
  }
  parent.postMessage(call(method, named, data));
  // Each kind of call imports more the first time.
  if (!called.has(method) && called.add(method)) await keepBytecode();
}
