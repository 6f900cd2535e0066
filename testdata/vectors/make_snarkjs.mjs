// Prints vectors made by ffjavascript's transforms, which are snarkjs's.
import { createRequire } from "node:module";

const require = createRequire(new URL("../../prover_glue/node/", import.meta.url));
const { getCurveFromName } = require("ffjavascript");

// Other frameworks' BN254 roots first differ from this one at 64.
const BITS = 6;

console.log("# Made by make_snarkjs.mjs with ffjavascript 0.3.1.");
for (const [curveName, field] of Object.entries({ bn128: "bn254", bls12381: "bls12_381" })) {
  const { Fr } = await getCurveFromName(curveName, true);
  const input = Buffer.concat(Array.from({ length: 2 ** BITS }, (_, index) => Fr.inv(Fr.e(index + 2))));
  const shift = Fr.w[BITS + 1];
  const print = (operation, elements, ...lines) => {
    console.log([`\noperation ${operation}`, `field ${field}`, "form montgomery", ...lines].join("\n"));
    console.log(`length ${2 ** BITS}\nbatch 1`);
    for (const [key, bytes] of Object.entries({ root: Fr.w[BITS], ...elements })) {
      console.log(key, ...Buffer.from(bytes).toString("hex").match(/.{64}/g));
    }
  };
  const bytes = new Uint8Array(input);
  const coefficients = await Fr.ifft(bytes);
  print("ntt", { input, output: await Fr.fft(bytes) });
  print("intt", { input, output: coefficients });
  print("extend", { shift, input, output: await Fr.fft(await Fr.batchApplyKey(coefficients, 1, shift)) }, "blowup 1");
}
