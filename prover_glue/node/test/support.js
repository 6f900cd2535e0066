import { info } from "../src/index.js";

/** Counts the plugin's operations, on the GPU alone if that was asked for. */
export function executions() {
  const { cpuExecutions, cudaExecutions } = info();
  return cudaExecutions + (process.env.ZKPOLY_BACKEND === "cuda" ? 0 : cpuExecutions);
}

/** The Montgomery bytes of 3^(2^i) + i, which has no short period. */
export function sampleElements(Fr, length) {
  const elements = new Uint8Array(length * Fr.n8);
  for (let index = 0, power = Fr.e(3); index < length; index++, power = Fr.square(power)) {
    elements.set(Fr.add(power, Fr.e(index)), index * Fr.n8);
  }
  return elements;
}
