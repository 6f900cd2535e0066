// Opens the library, and holds this thread's context.
import os from "node:os";
import koffi from "koffi";
import { constants, structs } from "./abi.js";

const INSTALL =
  "Install it with `./dev bazel run //:install -- PREFIX` in a zkpoly checkout, then set " +
  "ZKPOLY_LIBRARY=PREFIX/lib/libzkpoly.so or add PREFIX/lib to LD_LIBRARY_PATH";

/**
 * @template T
 * @param {() => T} make
 * @returns {() => T}
 */
function once(make) {
  /** @type {T | undefined} */
  let made;
  return () => (made ??= make());
}

/** @param {string} path */
function findEntryPoint(path) {
  try {
    const getApi = koffi.load(path).func("void *zkpoly_get_api(uint32_t version)");
    // koffi closes its handle at exit, when the plugin's threads may still be running. This one is never closed.
    koffi.load(null).func("void *dlopen(const char *path, int flags)")(path, os.constants.dlopen.RTLD_NOW);
    return getApi;
  } catch (cause) {
    throw new Error(`cannot load the zkpoly library ${path}: ${cause}. ${INSTALL}`, { cause });
  }
}

export const api = once(() => {
  const path = process.env.ZKPOLY_LIBRARY || "libzkpoly.so";
  const address = findEntryPoint(path)(constants.API_VERSION);
  if (!address) throw new Error(`${path} is older than API version ${constants.API_VERSION}. ${INSTALL}`);
  const table = koffi.decode(address, structs.api);
  const statusName = koffi.decode(table.status_name, koffi.proto("const char *", ["int32_t"]));
  const error = Buffer.alloc(structs.error.size);

  /**
   * @param {string} name
   * @param {...Parameters<typeof koffi.out>[0]} parameters
   * @returns {(...values: unknown[]) => void}
   */
  const fallible = (name, ...parameters) => {
    const call = koffi.decode(table[name], koffi.proto("int32_t", [...parameters, "void *"]));
    return (...values) => {
      const status = call(...values, error);
      if (status === 0) return;
      const code = statusName(status);
      throw Object.assign(new Error(`${code}: ${koffi.decode(error, structs.error).message}`), { code });
    };
  };
  const created = koffi.out(koffi.pointer("void", 2));
  return {
    contextCreate: fallible("context_create", koffi.pointer(structs.context_desc), created),
    contextInfo: fallible("context_info", "void *", koffi.inout(koffi.pointer(structs.context_info))),
    fieldCreate: fallible("field_create", koffi.pointer(structs.field_desc), created),
    planCreate: fallible("plan_create", "void *", koffi.pointer(structs.plan_desc), created),
    execute: fallible("execute", "void *", koffi.pointer(structs.execute_args)),
  };
});

/** @typedef {bigint} Handle */

/** @type {(make: (created: Handle[]) => void) => Handle} */
function create(make) {
  const created = [0n];
  make(created);
  return created[0];
}

const context = once(() => {
  const desc = { size: structs.context_desc.size, flags: constants.CONTEXT_ENVIRONMENT };
  return create((created) => api().contextCreate(desc, created));
});

/** @param {Uint8Array} data */
const span = (data) => ({ data, bytes: data.byteLength });

/** @type {Map<string, Handle>} */
const fields = new Map();

/** @param {string} name */
function montgomeryField(name) {
  const desc = { size: structs.field_desc.size, form: constants.FORM_MONTGOMERY, name };
  const field = fields.get(name) ?? create((created) => api().fieldCreate(desc, created));
  fields.set(name, field);
  return field;
}

/** @type {Map<string, Handle>} */
const plans = new Map();

/**
 * A plan for one polynomial, kept for the life of the thread: there are few, as lengths are powers of two.
 * @param {string} fieldName
 * @param {number} operation
 * @param {number} length
 * @param {Uint8Array} [root]
 */
export function planFor(fieldName, operation, length, root) {
  const key = `${fieldName} ${operation} ${length} ${root}`;
  const desc = { size: structs.plan_desc.size, operation, field: montgomeryField(fieldName), length, batch: 1 };
  const plan =
    plans.get(key) ??
    create((created) => api().planCreate(context(), root ? { ...desc, root: span(root) } : desc, created));
  plans.set(key, plan);
  return plan;
}

/**
 * @param {Handle} plan
 * @param {Uint8Array} input
 * @param {Uint8Array} output
 * @param {Uint8Array} [factor]
 * @param {Uint8Array} [shift]
 */
export function execute(plan, input, output, factor, shift) {
  const args = { size: structs.execute_args.size, input: span(input), output: span(output) };
  api().execute(plan, factor && shift ? { ...args, factor: span(factor), shift: span(shift) } : args);
}

/**
 * Where this thread's work runs, and how many operations have run there.
 * @returns {{backend: "cpu" | "cuda", description: string, reason: string, cpuExecutions: number,
 *            cudaExecutions: number}}
 */
export function info() {
  /** @type {Record<string, any>} */
  const found = { size: structs.context_info.size };
  api().contextInfo(context(), found);
  return {
    backend: found.backend === constants.BACKEND_CUDA ? "cuda" : "cpu",
    description: found.description,
    reason: found.reason,
    cpuExecutions: Number(found.cpu_executions),
    cudaExecutions: Number(found.cuda_executions),
  };
}
