// Decides with a PairTree model through the WebAssembly build of pairtree-infer.

/**
 * One value a feature, in the model's order. A level is its code, or -1 if it has none.
 * A blank is `null`, `undefined` or `NaN`.
 * @typedef {ArrayLike<number | null | undefined>} Row
 */

/**
 * What each mistake costs over the right decision: `fp - tn` and `fn - tp`.
 * @typedef {{ falsePositive: number, falseNegative: number }} Stakes
 */

const PAGE = 65536;

// More than `pairtree_model`, or any result, takes.
const STRUCT_ROOM = 512;

/** A refused model or call. */
export class PairTreeError extends Error {
  /**
   * @param {string} message
   * @param {number} status A `pairtree_status` of the C header.
   */
  constructor(message, status) {
    super(message);
    this.name = "PairTreeError";
    this.status = status;
  }
}

/** A checked model, in a WebAssembly instance of its own. */
export class PairTree {
  /** @type {any} */
  #wasm;
  #model;
  #result;
  #row;
  #credits;
  #text = { start: 0, room: 0 };

  /**
   * Checks a blob or a model file.
   * @param {BufferSource | WebAssembly.Module} wasm The contents of `pairtree.wasm`.
   * @param {ArrayBuffer | Uint8Array} blob
   * @param {{ fingerprint?: number }} [options] With a fingerprint, any other schema is refused.
   * @returns {Promise<PairTree>}
   */
  static async load(wasm, blob, { fingerprint } = {}) {
    const module = wasm instanceof WebAssembly.Module ? wasm : await WebAssembly.compile(wasm);
    return new PairTree(await WebAssembly.instantiate(module), new Uint8Array(blob), fingerprint);
  }

  /**
   * @private
   * @param {WebAssembly.Instance} instance
   * @param {Uint8Array} blob
   * @param {number} [fingerprint]
   */
  constructor(instance, blob, fingerprint) {
    this.#wasm = instance.exports;
    this.#model = this.#reserve(2 * STRUCT_ROOM + blob.length);
    this.#result = this.#model + STRUCT_ROOM;
    const bytes = this.#result + STRUCT_ROOM;
    new Uint8Array(this.#wasm.memory.buffer).set(blob, bytes);
    this.#check(
      fingerprint === undefined
        ? this.#wasm.pairtree_load_any_schema(this.#model, bytes, blob.length)
        : this.#wasm.pairtree_load(this.#model, bytes, blob.length, fingerprint),
    );

    const info = this.#call("get_info");
    /** The number of values in a row. @readonly */
    this.features = info.getUint32(0, true);
    /** The number of actions. @readonly */
    this.actions = info.getUint32(4, true);
    /** The blob's CRC-32, which identifies the model in logs. @readonly */
    this.checksum = info.getUint32(8, true);
    /** Identifies the features, levels, actions and decision mode. @readonly */
    this.fingerprint = info.getUint32(12, true);
    /** Whether each row's costs pick the action. @readonly */
    this.perRow = info.getUint8(20) === 1;
    /** Whether a per-row model works out a row's stakes itself. @readonly */
    this.hasCosts = info.getUint8(22) === 1;

    this.#row = this.#reserve(8 * this.features);
    this.#credits = this.#row + 4 * this.features;
  }

  /**
   * The index of the action for a row.
   * @param {Row} row
   * @param {Stakes} [stakes] For a per-row model, in place of those that it works out.
   * @returns {number}
   */
  decide(row, stakes) {
    const features = this.#put(row);
    const result = stakes
      ? this.#call("decide_with", ...features, ...numbers(stakes))
      : this.#call("decide", ...features);
    return result.getUint16(0, true);
  }

  /**
   * A row's score. With two actions, a higher score favours action 1.
   * @param {Row} row
   * @returns {number}
   */
  score(row) {
    return this.#call("score", ...this.#put(row)).getInt32(0, true);
  }

  /**
   * The probability of label 1, for a per-row model.
   * @param {Row} row
   * @returns {number}
   */
  probability(row) {
    return this.#call("probability", this.score(row)).getFloat32(0, true);
  }

  /**
   * Up to four features that pushed a row towards its action, the strongest first.
   * @param {Row} row
   * @param {number} action The action that the row was given.
   * @returns {{ feature: number, push: number }[]}
   */
  reasons(row, action) {
    if (!Number.isInteger(action) || action < 0 || action >= this.actions) {
      throw new TypeError(`the action must be from 0 to ${this.actions - 1}`);
    }
    const result = this.#call("get_reasons", ...this.#put(row), action, this.#credits);
    return Array.from({ length: result.getUint32(0, true) }, (_, rank) => ({
      feature: result.getUint32(4 + 4 * rank, true),
      push: result.getInt32(20 + 4 * rank, true),
    }));
  }

  /**
   * The value that a nominal feature takes for some text: a level's code, `NaN` or -1. The blob
   * must have been exported with `--level-names`.
   * @param {number} feature
   * @param {string} text
   * @returns {number}
   */
  level(feature, text) {
    const bytes = new TextEncoder().encode(text);
    const room = 2 * bytes.length + 1;
    if (room > 2 * this.#text.room) this.#text = { start: this.#reserve(room), room };
    new Uint8Array(this.#wasm.memory.buffer).set(bytes, this.#text.start);
    return this.#call("level", feature, this.#text.start, bytes.length).getFloat32(0, true);
  }

  /**
   * Adds memory that the library does not use, and returns its address.
   * @param {number} bytes
   */
  #reserve(bytes) {
    return PAGE * this.#wasm.memory.grow(Math.floor(bytes / PAGE) + 1);
  }

  /**
   * Copies a row into memory, and returns its address and length.
   * @param {Row} row
   */
  #put(row) {
    if (row.length !== this.features) {
      throw new RangeError(`the model has ${this.features} features, and was given ${row.length}`);
    }
    const values = new Float32Array(this.#wasm.memory.buffer, this.#row, this.features);
    for (let feature = 0; feature < row.length; feature++) {
      // Left to itself, JavaScript would read null and "" as 0, and other text as a blank.
      const value = row[feature] ?? NaN;
      if (typeof value !== "number") throw new TypeError(`feature ${feature} is not a number`);
      values[feature] = value;
    }
    return [this.#row, this.features];
  }

  /**
   * Calls a function of the C ABI on the model, and returns a view of its result.
   * @param {string} name
   * @param {number[]} args
   */
  #call(name, ...args) {
    this.#check(this.#wasm[`pairtree_${name}`](this.#model, ...args, this.#result));
    return new DataView(this.#wasm.memory.buffer, this.#result, STRUCT_ROOM);
  }

  /** @param {number} status */
  #check(status) {
    if (status === 0) return;
    const text = new Uint8Array(this.#wasm.memory.buffer, this.#wasm.pairtree_describe(status));
    throw new PairTreeError(new TextDecoder().decode(text.subarray(0, text.indexOf(0))), status);
  }
}

/**
 * The stakes as arguments. One that is not a number becomes NaN, which the library refuses.
 * @param {Stakes} stakes
 */
function numbers({ falsePositive, falseNegative }) {
  return [falsePositive, falseNegative].map((stake) => (typeof stake === "number" ? stake : NaN));
}
