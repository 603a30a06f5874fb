// Runs Ruff on the given files. Debian 12 has no Ruff, so this is its makers' WebAssembly build.
import { readFileSync } from "node:fs";
import process from "node:process";
import ruff from "@astral-sh/ruff-wasm-nodejs";

const settings = {
  "line-length": 110,
  "target-version": "py311",
  lint: { select: ["B", "E", "F", "SIM", "UP", "W"] },
};
const workspace = new ruff.Workspace(settings, ruff.PositionEncoding.Utf32);

for (const file of process.argv.slice(2)) {
  /** @type {import("@astral-sh/ruff-wasm-nodejs").Diagnostic[]} */
  const findings = workspace.check(readFileSync(file, "utf8"));
  for (const { start_location: start, code, message } of findings) {
    process.stderr.write(`${file}:${start.row}:${start.column}: ${code} ${message}\n`);
    process.exitCode = 1;
  }
}
