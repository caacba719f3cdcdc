// PAIRTREE_WASM names the build. PAIRTREE_CASES names a folder of blobs with their vectors.

import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import test from "node:test";
import { fileURLToPath } from "node:url";

import { PairTree, PairTreeError } from "../js/pairtree.js";

const wasm = await WebAssembly.compile(readFileSync(process.env.PAIRTREE_WASM));
const golden = fileURLToPath(new URL("../../../fixtures/golden", import.meta.url));
const cases = process.env.PAIRTREE_CASES ?? golden;

const bytes = (name, folder = golden) => readFileSync(join(folder, `${name}.blob`));

test("every vector gets its score and its action", async () => {
  const names = readdirSync(cases).flatMap((file) => file.match(/.*(?=\.blob$)/) ?? []);
  assert.ok(names.length > 0);
  for (const name of names) {
    const model = await PairTree.load(wasm, bytes(name, cases));
    const lines = readFileSync(join(cases, `${name}.csv`), "utf8").trimEnd().split("\n");
    for (const line of lines.slice(1)) {
      const cells = line.split(",").map((cell) => (cell === "" ? null : Number(cell)));
      const row = cells.splice(0, model.features);
      const expected = cells.splice(-2);
      const [falsePositive, falseNegative] = cells;
      const check = (action) => assert.deepEqual([model.score(row), action], expected, `${name}: ${line}`);
      if (cells.length > 0) check(model.decide(row, { falsePositive, falseNegative }));
      if (!model.perRow || model.hasCosts) check(model.decide(row));
    }
  }
});

test("reasons and probabilities reach JavaScript", async () => {
  const levels = await PairTree.load(wasm, bytes("levels"));
  assert.deepEqual(levels.reasons([0, 0, 0], 0), [
    { feature: 2, push: 10 },
    { feature: 0, push: 1 },
  ]);
  const perRow = await PairTree.load(wasm, bytes("per-row"));
  assert.ok(Math.abs(perRow.probability([0, 0, 1]) - 1 / (1 + Math.exp(-10 / 128))) < 1e-6);
});

test("a level's text becomes its value", async () => {
  const model = await PairTree.load(wasm, bytes("names"));
  const texts = ["", " NEW  york ", "ZÜRICH", "x".repeat(70000)];
  assert.deepEqual(texts.map((text) => model.level(0, text)), [NaN, 0, 1, -1]);
});

test("a damaged or foreign model is refused in words", async () => {
  const stump = await PairTree.load(wasm, bytes("stump"));
  const { fingerprint } = stump;
  assert.equal((await PairTree.load(wasm, bytes("stump"), { fingerprint })).checksum, stump.checksum);
  await assert.rejects(PairTree.load(wasm, bytes("sum"), { fingerprint }), /--schema/);
  await assert.rejects(PairTree.load(wasm, bytes("sum").subarray(0, 50)), /cut short/);
  await assert.rejects(PairTree.load(wasm, new ArrayBuffer(0)), PairTreeError);
});

test("a row or stakes that cannot be meant are refused", async () => {
  const model = await PairTree.load(wasm, bytes("per-row"));
  assert.throws(() => model.decide([0, 0, 0]), /stakes/);
  assert.throws(() => model.decide([0, 0, 0], { falsePositive: null, falseNegative: 1 }), /finite/);
  assert.throws(() => model.score([0, 0]), /3 features/);
  assert.throws(() => model.score([0, "", 0]), TypeError);
});
