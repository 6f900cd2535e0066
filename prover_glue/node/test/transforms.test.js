import assert from "node:assert/strict";
import { after, describe, test } from "node:test";
import { BigBuffer } from "ffjavascript";
import { curves } from "snarkjs";
import { patch } from "../src/index.js";
import { executions, sampleElements } from "./support.js";

for (const name of ["bn128", "bls12381"]) {
  const curve = await curves.getCurveFromName(name, { singleThread: true });
  const { Fr } = curve;
  const stock = { ...Fr };
  const calls = [["fft"], ["ifft"], ["batchApplyKey", Fr.e(5), 7n]];

  async function compare(input, expectedExecutions, chosen = calls) {
    const [before, original] = [executions(), structuredClone(input)];
    for (const [method, ...rest] of chosen) {
      assert.deepEqual(await Fr[method](input, ...rest), await stock[method](input, ...rest), method);
    }
    assert.equal(executions() - before, expectedExecutions);
    assert.deepEqual(structuredClone(input), original);
  }

  describe(name, () => {
    const restore = patch(curve);
    after(restore);

    test("results equal stock's", async () => {
      for (const length of [1, 2, 64, 2 ** 12]) await compare(sampleElements(Fr, length), 3);
    });

    test("a BigBuffer gives the type that stock gives", async () => {
      const input = new BigBuffer(64 * Fr.n8);
      input.set(sampleElements(Fr, 64));
      await compare(input, 3);
    });

    test("bytes may start at any offset", async () => {
      for (const offset of [1, 32]) {
        await compare(Uint8Array.of(...new Uint8Array(offset), ...sampleElements(Fr, 8)).subarray(offset), 3);
      }
    });

    test("arrays of elements and other lengths go to stock", async () => {
      await compare([Fr.e(1), Fr.e(2)], 0, calls.slice(0, 2));
      await compare(sampleElements(Fr, 6), 0, calls.slice(2));
      await assert.rejects(Fr.fft(sampleElements(Fr, 6)), /multiple of 2/);
    });

    test("the library's refusal rejects the promise", async () => {
      const other = { name, Fr: { ...stock, n8: Fr.n8, s: Fr.s, w: Fr.w.slice(1) } };
      patch(other);
      await assert.rejects(other.Fr.fft(sampleElements(Fr, 8)), { code: /BAD_SCALAR/, message: /root/ });
    });

    test("patching twice is undone once", () => {
      assert.notEqual(Fr.fft, stock.fft);
      patch(curve)();
      for (const [method] of calls) assert.equal(Fr[method], stock[method]);
    });
  });
}
