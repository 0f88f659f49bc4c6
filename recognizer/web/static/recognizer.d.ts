/** x and y, with y down, in any unit. Further numbers are ignored. */
export type Point = readonly number[];
/** In the order of writing. */
export type Strokes = readonly (readonly Point[])[];
/** One channel. Floats have full scale at 1. */
export type Samples = Float32Array | Int16Array;
export type Clip = { samples: Samples; rate: number } | DecodedAudio;
/** What an `AudioBuffer` has. */
export interface DecodedAudio {
  length: number;
  numberOfChannels: number;
  sampleRate: number;
  getChannelData(channel: number): Float32Array;
}
/** For a model of your own frames or symbols. */
export type Frames = readonly (readonly number[])[] | readonly number[];

export interface Alternative {
  label: string;
  /** From 0 to 1. */
  confidence: number;
}

/** Times are in seconds from the start of the sound. */
export interface Word extends Alternative {
  start: number;
  end: number;
}

export interface WrittenSymbol extends Alternative {
  /** Their indices. */
  strokes: number[];
  /** Counted from 0 at the top. */
  line: number;
}

export interface Detection extends Word {
  /** It grows with the match. */
  score: number;
  /** A lasting sound has begun. It is given again when it has ended. */
  onset?: true;
  /** Of a grammar's sentence. */
  words?: Detection[];
}

export interface Answer {
  /** Null if the sample is rejected. */
  label: string | null;
  confidence: number;
  /** Best first. They are there even if the sample is rejected. */
  alternatives: Alternative[];
  /** Of a string. */
  words?: (Word | WrittenSymbol)[];
}

export interface RecognizeOptions {
  /** How many alternatives to list; by default 5. */
  top?: number;
  /** The least confidence of an answer; by default the model's own. */
  threshold?: number;
  /** Find a string of words or symbols. */
  connected?: boolean;
  /** The text of a JSGF grammar, to find one of its sentences. */
  grammar?: string;
  /** Read a string of ink that way. */
  rightToLeft?: boolean;
}

export interface StreamOptions {
  /** How often each word may fire in an hour of other talk; by default 0.5. */
  falseAlarms?: number;
  /** Take other words only just after one of these. */
  wake?: string | readonly string[];
  /** The text of a JSGF grammar, to get only its sentences. */
  grammar?: string;
}

export interface ListenOptions extends StreamOptions {
  /** Heard in place of the default microphone. Stopping its tracks is left to you. */
  microphone?: MediaStream;
  /** Listening has ended by itself, as when the microphone is unplugged. */
  onError?: (error: Error) => void;
}

export interface Stream {
  /** Take the next samples, any number of them, and give the words found. */
  feed(samples: Samples): Promise<Detection[]>;
  /** End the input, and give the words that `feed` has not. */
  finish(): Promise<Detection[]>;
}

export interface Model {
  readonly labels: readonly string[];
  readonly kind: "audio" | "ink" | "frames";
  /** Whether `listen` and `stream` work with this model. */
  readonly canListen: boolean;
  /** Say what a sample holds. A line that has only grown since the last call is read quickly. */
  recognize(sample: Strokes | Clip | Frames, options?: RecognizeOptions): Promise<Answer>;
  /** Give each word that is said into the microphone, until it is stopped. Not in Node. */
  listen(
    onWord: (word: Detection) => void,
    options?: ListenOptions,
  ): Promise<{ stop(): Promise<void> }>;
  /** Find words in sound of your own, at `rate` hertz. */
  stream(rate: number, options?: StreamOptions): Promise<Stream>;
  /** Free the microphone and the worker. */
  close(): void;
}

/** A string is relative to the page, or in Node to the working directory. */
export function load(model: string | URL | Blob | ArrayBuffer | Uint8Array): Promise<Model>;
