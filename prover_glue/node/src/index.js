// Replaces the scalar field's transforms on snarkjs's curve objects.
import { constants } from "./abi.js";
import { api, execute, info, planFor } from "./library.js";

export { info };

/**
 * @typedef {{byteLength: number, buffers: Uint8Array[]}} BigBuffer ffjavascript's array of 1 GiB pages
 * @typedef {Uint8Array | BigBuffer | Uint8Array[]} Elements
 * @typedef {(elements: Elements, ...rest: any[]) => Promise<Elements>} Method
 * @typedef {{n8: number, s: number, w: Uint8Array[], e: (value: unknown) => Uint8Array,
 *            fft: Method, ifft: Method, batchApplyKey: Method}} ScalarField
 * @typedef {{name: string, Fr: ScalarField}} Curve
 */

const FIELD_OF_CURVE = new Map([
  ["bn128", "bn254"],
  ["bls12381", "bls12_381"],
]);

/** @type {WeakMap<Curve, () => void>} */
const restorers = new WeakMap();

/**
 * The elements as one aligned piece, or undefined for an array of elements or several pages.
 * @param {Elements} elements
 */
function onePiece(elements) {
  if (elements instanceof Uint8Array) return elements.byteOffset % 8 ? new Uint8Array(elements) : elements;
  return "buffers" in elements && elements.buffers.length === 1 ? elements.buffers[0] : undefined;
}

/**
 * Sends one curve's `Fr.fft`, `Fr.ifft` and `Fr.batchApplyKey` to the plugin.
 * @param {Curve} curve
 * @returns {() => void} puts the stock methods back
 */
export function patch(curve) {
  const patched = restorers.get(curve);
  if (patched) return patched;
  const fieldName = FIELD_OF_CURVE.get(curve.name);
  if (!fieldName) throw new RangeError(`curve.name is ${curve.name}, but must be bn128 or bls12381`);
  api();
  const { Fr } = curve;
  const { fft, ifft, batchApplyKey, w: roots } = Fr;

  /** @type {(operation: number) => (input: Uint8Array) => bigint | undefined} */
  const planner = (operation) => {
    /** @type {bigint[]} */
    const plans = [];
    return (input) => {
      const length = input.byteLength / Fr.n8;
      const bits = 31 - Math.clz32(length);
      if (length !== 2 ** bits || bits > Fr.s) return undefined;
      const root = operation === constants.OP_SCALE ? undefined : roots[bits];
      return (plans[bits] ??= planFor(fieldName, operation, length, root));
    };
  };

  /** @type {(operation: number, stock: Method) => Method} */
  const transform = (operation, stock) => {
    const planOf = planner(operation);
    return async (elements, ...rest) => {
      const input = onePiece(elements);
      const plan = input && planOf(input);
      if (!plan) return stock.call(Fr, elements, ...rest);
      // As in stock, never a BigBuffer of one page: the PLONK prover computes wrongly with one.
      const output = new Uint8Array(input.byteLength);
      execute(plan, input, output);
      return output;
    };
  };
  Fr.fft = transform(constants.OP_NTT, fft);
  Fr.ifft = transform(constants.OP_INTT, ifft);

  const scalePlanOf = planner(constants.OP_SCALE);
  Fr.batchApplyKey = async (elements, first, increment, ...rest) => {
    const input = onePiece(elements);
    const plan = input && scalePlanOf(input);
    if (!plan) return batchApplyKey.call(Fr, elements, first, increment, ...rest);
    const output = Reflect.construct(elements instanceof Uint8Array ? Uint8Array : elements.constructor, [
      input.byteLength,
    ]);
    execute(plan, input, output.buffers?.[0] ?? output, Fr.e(first), Fr.e(increment));
    return output;
  };

  const restore = () => {
    if (restorers.get(curve) !== restore) return;
    Object.assign(Fr, { fft, ifft, batchApplyKey });
    restorers.delete(curve);
  };
  restorers.set(curve, restore);
  return restore;
}

/**
 * Patches the curves that snarkjs shares through `globalThis`, now and whenever it builds them again, as it does after
 * `terminate()` and after another copy of ffjavascript loads.
 */
export function install() {
  api();
  for (const name of FIELD_OF_CURVE.keys()) {
    const property = `curve_${name}`;
    const existing = Reflect.get(globalThis, property);
    /** @type {Curve | null | undefined} */
    let current;
    /** @param {typeof current} curve */
    const set = (curve) => {
      if (curve) patch(curve);
      current = curve;
    };
    set(existing);
    Object.defineProperty(globalThis, property, { configurable: true, enumerable: true, get: () => current, set });
  }
}
