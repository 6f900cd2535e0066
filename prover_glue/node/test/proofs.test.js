import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { after, test } from "node:test";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import * as snarkjs from "snarkjs";
import { install, patch } from "../src/index.js";
import { executions } from "./support.js";

const path = (relative) => fileURLToPath(new URL(relative, import.meta.url));
const files = (circuit, protocol) =>
  [`${protocol}.test-only.zkey`, "wtns"].map((suffix) => path(`../../../testdata/circom/${circuit}.${suffix}`));
const sharedCurve = () => snarkjs.curves.getCurveFromName("bn128");

after(() => globalThis.curve_bn128?.terminate());

async function prove(circuit, protocol) {
  // From memory, because a prover that throws leaves its files open.
  const inputs = await Promise.all(files(circuit, protocol).map(async (file) => new Uint8Array(await readFile(file))));
  const restore = patch(await sharedCurve());
  return snarkjs[protocol].prove(...inputs).finally(restore);
}

/** Runs with the stock methods. */
async function verify(circuit, protocol, { publicSignals, proof }) {
  const key = await snarkjs.zKey.exportVerificationKey(files(circuit, protocol)[0]);
  return snarkjs[protocol].verify(key, publicSignals, proof);
}

/** Patches in halo2's roots: they have the right orders, but come from the generator 7 where snarkjs's is 5. */
async function patchWithWrongRoots() {
  const curve = await sharedCurve();
  const { Fr } = curve;
  const roots = Fr.w;
  Fr.w = roots.map((_, bits) => Fr.exp(Fr.e(7), (curve.r - 1n) >> BigInt(bits)));
  patch(curve);
  Fr.w = roots;
}

for (const [protocol, calls, point] of [
  ["groth16", 9, "pi_c"],
  ["plonk", 10, "Wxi"],
]) {
  for (const circuit of ["preimage", "merkle"]) {
    test(`${protocol} proves ${circuit}, and tampering fails`, async () => {
      const before = executions();
      const { proof, publicSignals } = await prove(circuit, protocol);
      assert.equal(await verify(circuit, protocol, { proof, publicSignals }), true);
      assert.equal(executions() - before, calls);

      const generator = ["1", "2", "1"];
      assert.equal(await verify(circuit, protocol, { proof: { ...proof, [point]: generator }, publicSignals }), false);
      assert.equal(await verify(circuit, protocol, { proof, publicSignals: ["1"] }), false);
    });
  }
}

for (const circuit of ["preimage", "merkle"]) {
  test(`a wrong root fails ${circuit}`, async () => {
    await patchWithWrongRoots();
    assert.equal(await verify(circuit, "groth16", await prove(circuit, "groth16")), false);
    await patchWithWrongRoots();
    await assert.rejects(prove(circuit, "plonk"), /not divisible|not well calculated/);
  });
}

test("the stock command line proves through register", async (context) => {
  const folder = await mkdtemp(`${tmpdir()}/zkpoly-`);
  context.after(() => rm(folder, { recursive: true }));
  const outputs = [`${folder}/proof.json`, `${folder}/public.json`];
  const reporter = `import { executions } from "${new URL("support.js", import.meta.url)}";
    process.on("exit", () => executions() && console.log(executions()));`;
  const { stdout } = await promisify(execFile)(process.execPath, [
    ...["--import", path("../src/register.js"), "--import", `data:text/javascript,${encodeURIComponent(reporter)}`],
    ...[path("../node_modules/snarkjs/build/cli.cjs"), "groth16", "prove", ...files("preimage", "groth16"), ...outputs],
  ]);
  assert.equal(stdout, "9\n");
  const [proof, publicSignals] = await Promise.all(outputs.map(async (file) => JSON.parse(await readFile(file))));
  assert.equal(await verify("preimage", "groth16", { proof, publicSignals }), true);
});

test("install outlasts terminate and a second copy of ffjavascript", async () => {
  const original = await sharedCurve();
  install();
  const rebuild = async () => {
    await original.terminate();
    createRequire(import.meta.url)("snarkjs");
  };
  for (const step of [() => {}, rebuild]) {
    await step();
    const before = executions();
    await snarkjs.groth16.prove(...files("preimage", "groth16"));
    assert.equal(executions() - before, 9);
  }
  assert.notEqual(await sharedCurve(), original);
});
