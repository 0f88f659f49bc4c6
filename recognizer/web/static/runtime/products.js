// Matrix products by XNNPACK, as TensorFlow.js builds it. Its module is called directly, since the
// library's tensors would cost more than these small products do.

const PAGE = 1 << 16;
const PADDING = 16; // bytes, which XNNPACK may read past an array's end

export async function startProducts(bytes) {
  const abort = () => {
    throw new Error("XNNPACK aborted");
  };
  const env = {
    abort,
    emscripten_get_heap_max: () => 2 ** 31,
    emscripten_memcpy_big: (to, from, size) =>
      new Uint8Array(wasm.memory.buffer).copyWithin(to, from, from + size),
    emscripten_resize_heap: (size) =>
      wasm.memory.grow(Math.ceil((size - wasm.memory.buffer.byteLength) / PAGE)),
  };
  const wasi_snapshot_preview1 = { fd_close: abort, fd_seek: abort, fd_write: abort };
  const { instance } = await WebAssembly.instantiate(bytes, { env, wasi_snapshot_preview1 });
  const wasm = instance.exports;
  wasm.__wasm_call_ctors();
  wasm.init();

  let tensors = 0;
  const tensor = (size) => {
    const address = wasm.malloc(4 * size + PADDING);
    wasm.register_tensor(++tensors, size, address);
    return { id: tensors, at: address / 4 };
  };
  const [shapes, buffers] = [wasm.malloc(6 * 4), {}];
  const buffer = (address, size) => (buffers[address] ??= tensor(size));
  let floats, integers;

  // `heap()` is Python's memory, and the arguments are those that `products.py` gives.
  return (heap) => (address, inputs, outputs, from, to, mostRows) => {
    const weights = tensor(inputs * outputs);
    const [left, result] = [buffer(from, mostRows * inputs), buffer(to, mostRows * outputs)];
    const refresh = () => {
      if (floats?.length) return; // a view is emptied when the memory grows
      floats = new Float32Array(wasm.memory.buffer);
      integers = new Int32Array(wasm.memory.buffer);
    };
    refresh();
    floats.set(heap().subarray(address / 4, address / 4 + inputs * outputs), weights.at);
    return (rows) => {
      floats.set(heap().subarray(from / 4, from / 4 + rows * inputs), left.at);
      integers.set([1, rows, inputs, 1, inputs, outputs], shapes / 4);
      wasm.BatchMatMul(left.id, shapes, 3, weights.id, shapes + 12, 3, false, false, result.id);
      refresh();
      heap().set(floats.subarray(result.at, result.at + rows * outputs), to / 4);
    };
  };
}
