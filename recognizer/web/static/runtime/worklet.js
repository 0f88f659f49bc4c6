// Runs on the audio thread, and hands the microphone's samples to the worker in blocks.

const BLOCK_SECONDS = 0.08; // two steps of the speech network, which cost little more than one

registerProcessor(
  "recognizer",
  class extends AudioWorkletProcessor {
    block = new Float32Array(Math.round(BLOCK_SECONDS * sampleRate));
    filled = 0;

    process(inputs) {
      const channel = inputs[0][0];
      for (let at = 0; at < channel?.length; at++) {
        this.block[this.filled++] = channel[at];
        if (this.filled === this.block.length) {
          this.port.postMessage(this.block);
          this.filled = 0;
        }
      }
      return true;
    }
  },
);
