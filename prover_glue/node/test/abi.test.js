import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { constants, structs } from "../src/abi.js";

const path = (relative) => fileURLToPath(new URL(relative, import.meta.url));

test("the layouts and constants are the header's", () => {
  const facts = Object.entries(constants).map(([name, value]) => `ZKPOLY_${name} == ${value}`);
  for (const [name, { size, members }] of Object.entries(structs)) {
    if (name !== "api") facts.push(`sizeof(zkpoly_${name}) == ${size}`);
    for (const member of Object.values(members)) {
      facts.push(`offsetof(zkpoly_${name}, ${member.name}) == ${member.offset}`);
      facts.push(`sizeof(((zkpoly_${name} *)0)->${member.name}) == ${member.type.size}`);
    }
  }
  const input = facts.map((fact) => `_Static_assert(${fact}, "");`).join("\n");
  const header = path("../../../plugin/zkpoly.h");
  execFileSync("gcc", ["-fsyntax-only", "-include", "stddef.h", "-include", header, "-xc", "-"], { input });
});

test("a missing library is reported with how to install it", () => {
  const env = { ...process.env, ZKPOLY_LIBRARY: path("absent.so") };
  const { status, stderr } = spawnSync(process.execPath, [path("../src/register.js")], { env, encoding: "utf8" });
  assert.equal(status, 1);
  assert.match(stderr, /cannot load the zkpoly library .*absent\.so.*\/\/:install/);
});

test("the library stays mapped while the process exits", () => {
  const env = { ...process.env, LD_DEBUG: "files" };
  const { stderr } = spawnSync(process.execPath, [path("../src/register.js")], { env, encoding: "utf8" });
  assert.match(stderr, /libzkpoly.*generating link map/);
  assert.doesNotMatch(stderr, /libzkpoly.*destroying link map/);
});
