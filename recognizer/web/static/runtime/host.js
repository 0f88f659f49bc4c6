// All that differs between a browser and Node.

export const inNode = Boolean(globalThis.process?.versions?.node) && !globalThis.location;

// By a variable, so that bundlers do not look for it.
const builtIn = (name) => import(/* @vite-ignore */ /* webpackIgnore: true */ `node:${name}`);

export async function read(address) {
  if (inNode) return (await builtIn("fs/promises")).readFile(address);
  const response = await fetch(address);
  if (!response.ok) throw new Error(`cannot fetch ${response.url}: HTTP ${response.status}`);
  return new Uint8Array(await response.arrayBuffer());
}

export async function startWorker() {
  const address = new URL("worker.js", import.meta.url);
  if (!inNode) return new Worker(address, { type: "module" });
  const worker = new (await builtIn("worker_threads")).Worker(address, { execArgv: [] });
  worker.on("message", (data) => worker.onmessage({ data }));
  worker.on("error", (error) => worker.onerror(error));
  return worker;
}

/** The worker's own end. */
export const parentPort = async () =>
  inNode ? (await builtIn("worker_threads")).parentPort : self;

/** Pyodide wants a path in Node. */
export const located = async (url) =>
  inNode ? (await builtIn("url")).fileURLToPath(url) : url.href;
