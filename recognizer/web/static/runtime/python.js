// Starts Pyodide with our modules. They are compiled on the first visit, and the browser keeps that.

import { located, read } from "./host.js";
import { startProducts } from "./products.js";
import createPyodideModule from "./pyodide.asm.js";
import { loadPyodide } from "./pyodide.js";

const here = (name) => new URL(name, import.meta.url);

export async function startPython() {
  const archive = read(here("python.data"));
  const shelf = archive.then(bytecodeShelf);
  const [modules, bytecode] = [archive.then(inflated), shelf.then(({ get }) => get?.())];
  const starting = loadPyodide({
    indexURL: await located(here(".")),
    createPyodideModule,
    env: { PYTHONPATH: "/python" },
    lockFileContents: { info: { abi_version: "2026_0" }, packages: {} }, // so nothing is fetched
    fsInit: (FS) => Promise.all([modules, bytecode].map(async (each) => unpack(FS, await each))),
  });
  const [pyodide, products] = await Promise.race([
    Promise.all([starting, read(here("xnnpack.wasm")).then(startProducts), modules, bytecode]),
    watchInstantiation(),
  ]);
  const module = pyodide.pyimport("recognizer.web.session");
  pyodide.pyimport("recognizer.web.products").install(products(() => pyodide._module.HEAPF32));
  const call = module.Session().call.copy();
  const { put } = await shelf;
  return {
    call(...values) {
      try {
        return JSON.parse(call(...values));
      } catch (error) {
        if (!(error instanceof pyodide.ffi.PythonError)) throw error;
        return { error: error.message };
      }
    },
    async keepBytecode() {
      const fresh = put && module.new_bytecode();
      if (!fresh) return;
      await put(fresh.toJs());
      fresh.destroy();
    },
  };
}

/** Pyodide would wait for ever on a missing file, or on a host that does not know its type. */
function watchInstantiation() {
  const instantiate = WebAssembly.instantiateStreaming;
  return new Promise((_, reject) => {
    WebAssembly.instantiateStreaming = async (fetching, imports) => {
      try {
        const response = await fetching;
        if (!response.ok) throw new Error(`cannot fetch ${response.url}: HTTP ${response.status}`);
        const typed = response.headers.get("content-type") === "application/wasm";
        if (typed) return await instantiate(response, imports);
        return await WebAssembly.instantiate(await response.arrayBuffer(), imports);
      } catch (error) {
        reject(error);
        throw error;
      }
    };
  });
}

async function inflated(bytes) {
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

/** The inverse of `packing.py`. */
function unpack(FS, bytes) {
  if (!bytes) return;
  let at = bytes.indexOf(10) + 1;
  const folders = new Set();
  for (const [path, size] of JSON.parse(new TextDecoder().decode(bytes.subarray(0, at)))) {
    const folder = path.slice(0, path.lastIndexOf("/"));
    if (!folders.has(folder)) FS.mkdirTree(folder);
    folders.add(folder);
    FS.writeFile(path, bytes.subarray(at, (at += size)), { canOwn: true });
    FS.utime(path, 0, 0); // bytecode is valid only while its source has the same time
  }
}

/** Where the bytecode of just this archive is kept. A browser may refuse, and then none is. */
async function bytecodeShelf(archive) {
  const cache = await globalThis.caches?.open("hmm-recognizer").catch(() => {});
  if (!cache) return {};
  const key = here("bytecode");
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", archive)).join();
  const get = async () => {
    const kept = await cache.match(key);
    if (kept?.headers.get("source") === digest) return new Uint8Array(await kept.arrayBuffer());
  };
  const put = (bytes) => cache.put(key, new Response(bytes, { headers: { source: digest } }));
  return { get: () => get().catch(() => {}), put: (bytes) => put(bytes).catch(() => {}) };
}
