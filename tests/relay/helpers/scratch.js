import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

// Creates a temporary folder that is removed when the process exits.
export function scratchFolder() {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'relan-test-'));
  process.on('exit', () => fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  return folder;
}
