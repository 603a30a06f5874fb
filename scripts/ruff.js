// ruff.js [--format] FILE...: runs Ruff's checks, or formats the files first. Debian 12 has no Ruff, so
// this script uses Ruff's official WebAssembly build.
import { readFileSync, writeFileSync } from "node:fs";
import process from "node:process";
import ruff from "@astral-sh/ruff-wasm-nodejs";

const settings = {
  "line-length": 110,
  "target-version": "py311",
  // SIM905 would require command lines to be written as lists instead of split strings.
  lint: { select: ["B", "E", "F", "SIM", "UP", "W"], ignore: ["SIM905"] },
};
const workspace = new ruff.Workspace(settings, ruff.PositionEncoding.Utf32);
const format = process.argv[2] === "--format";

/** @param {string} line */
function complain(line) {
  process.stderr.write(`${line}\n`);
  process.exitCode = 1;
}

for (const file of process.argv.slice(format ? 3 : 2)) {
  const text = readFileSync(file, "utf8");
  const formatted = workspace.format(text);
  if (formatted !== text && format) writeFileSync(file, formatted);
  if (formatted !== text && !format) complain(`${file}: run "node scripts/ruff.js --format ${file}"`);
  /** @type {import("@astral-sh/ruff-wasm-nodejs").Diagnostic[]} */
  const findings = workspace.check(format ? formatted : text);
  for (const { start_location: start, code, message } of findings) {
    complain(`${file}:${start.row}:${start.column}: ${code} ${message}`);
  }
}
