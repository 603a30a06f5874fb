import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

// A new folder that lasts as long as the process.
export function scratchFolder() {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'relan-test-'));
  process.on('exit', () => fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  return folder;
}
