/** A refused model or call. */
export class PairTreeError extends Error {
    /**
     * @param {string} message
     * @param {number} status A `pairtree_status` of the C header.
     */
    constructor(message: string, status: number);
    status: number;
}
/** A checked model, in a WebAssembly instance of its own. */
export class PairTree {
    /**
     * Checks a blob or a model file.
     * @param {BufferSource | WebAssembly.Module} wasm The contents of `pairtree.wasm`.
     * @param {ArrayBuffer | Uint8Array} blob
     * @param {{ fingerprint?: number }} [options] With a fingerprint, any other schema is refused.
     * @returns {Promise<PairTree>}
     */
    static load(wasm: BufferSource | WebAssembly.Module, blob: ArrayBuffer | Uint8Array, { fingerprint }?: {
        fingerprint?: number;
    }): Promise<PairTree>;
    /**
     * @private
     * @param {WebAssembly.Instance} instance
     * @param {Uint8Array} blob
     * @param {number} [fingerprint]
     */
    private constructor();
    /** The number of values in a row. @readonly */
    readonly features: number;
    /** The number of actions. @readonly */
    readonly actions: number;
    /** The blob's CRC-32, which identifies the model in logs. @readonly */
    readonly checksum: number;
    /** Identifies the features, levels, actions and decision mode. @readonly */
    readonly fingerprint: number;
    /** Whether each row's costs pick the action. @readonly */
    readonly perRow: boolean;
    /** Whether a per-row model works out a row's stakes itself. @readonly */
    readonly hasCosts: boolean;
    /**
     * The index of the action for a row.
     * @param {Row} row
     * @param {Stakes} [stakes] For a per-row model, in place of those that it works out.
     * @returns {number}
     */
    decide(row: Row, stakes?: Stakes): number;
    /**
     * A row's score. With two actions, a higher score favours action 1.
     * @param {Row} row
     * @returns {number}
     */
    score(row: Row): number;
    /**
     * The probability of label 1, for a per-row model.
     * @param {Row} row
     * @returns {number}
     */
    probability(row: Row): number;
    /**
     * Up to four features that pushed a row towards its action, the strongest first.
     * @param {Row} row
     * @param {number} action The action that the row was given.
     * @returns {{ feature: number, push: number }[]}
     */
    reasons(row: Row, action: number): {
        feature: number;
        push: number;
    }[];
    /**
     * The value that a nominal feature takes for some text: a level's code, `NaN` or -1. The blob
     * must have been exported with `--level-names`.
     * @param {number} feature
     * @param {string} text
     * @returns {number}
     */
    level(feature: number, text: string): number;
    #private;
}
/**
 * One value a feature, in the model's order. A level is its code, or -1 if it has none.
 * A blank is `null`, `undefined` or `NaN`.
 */
export type Row = ArrayLike<number | null | undefined>;
/**
 * What each mistake costs over the right decision: `fp - tn` and `fn - tp`.
 */
export type Stakes = {
    falsePositive: number;
    falseNegative: number;
};
