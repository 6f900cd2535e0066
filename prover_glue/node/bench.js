// Times stock snarkjs against the plugin, and prints CSV.
import assert from "node:assert/strict";
import { basename } from "node:path";
import { parseArgs } from "node:util";
import * as snarkjs from "snarkjs";
import { info, patch } from "./src/index.js";
import { sampleElements } from "./test/support.js";

const { values, positionals } = parseArgs({
  options: { sizes: { type: "string", default: "0,8,12,16,20" }, runs: { type: "string", default: "3" } },
  allowPositionals: true,
});
assert(positionals.length % 2 === 0, "usage: node bench.js [--sizes LOG2,...] [--runs N] [KEY.zkey WITNESS.wtns]...");
const curve = await snarkjs.curves.getCurveFromName("bn128");
const { Fr } = curve;

/** The quickest of the runs, which go on for at least 50 ms, and the last result. */
async function best(run) {
  let milliseconds = Infinity;
  let result;
  for (let runs = 0, begun = performance.now(); runs < values.runs || performance.now() - begun < 50; runs++) {
    const start = performance.now();
    result = await run();
    milliseconds = Math.min(milliseconds, performance.now() - start);
  }
  return { milliseconds, result };
}

async function compare(name, run, check) {
  const stock = await best(run);
  const restore = patch(curve);
  const ours = await best(run).finally(restore);
  assert(await check(ours.result, stock.result), `${name} is wrong`);
  const figures = [stock.milliseconds, ours.milliseconds, stock.milliseconds / ours.milliseconds];
  console.log([name, ...figures.map((figure) => figure.toPrecision(4))].join());
}

console.log(`# ${info().backend}: ${info().description}\nwork,stock_ms,zkpoly_ms,ratio`);
for (const bits of values.sizes.split(",")) {
  const input = sampleElements(Fr, 2 ** bits);
  const cosetMove = async () => Fr.fft(await Fr.batchApplyKey(await Fr.ifft(input), Fr.one, Fr.w[Number(bits) + 1]));
  const equal = (ours, stock) => Buffer.compare(ours, stock) === 0;
  await compare(`fft 2^${bits}`, () => Fr.fft(input), equal);
  await compare(`ifft+batchApplyKey+fft 2^${bits}`, cosetMove, equal);
}
while (positionals.length) {
  const [key, witness] = positionals.splice(0, 2);
  const verificationKey = await snarkjs.zKey.exportVerificationKey(key);
  const { prove, verify } = snarkjs[verificationKey.protocol];
  const valid = ({ publicSignals, proof }) => verify(verificationKey, publicSignals, proof);
  await compare(`prove ${basename(key)}`, () => prove(key, witness), valid);
}
await curve.terminate();
