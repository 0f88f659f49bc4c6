// Runs on the audio thread, and hands the microphone's samples to the page in blocks.

registerProcessor(
  "tap",
  class extends AudioWorkletProcessor {
    constructor({ processorOptions }) {
      super();
      this.block = new Float32Array(processorOptions.size);
      this.filled = 0;
    }

    process([[channel = []]]) {
      for (const value of channel) {
        this.block[this.filled++] = value;
        if (this.filled === this.block.length) {
          this.port.postMessage(this.block);
          this.filled = 0;
        }
      }
      return true;
    }
  },
);
