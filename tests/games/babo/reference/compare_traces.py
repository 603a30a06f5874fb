"""compare_traces.py FOLDER COMMAND...: checks that COMMAND reproduces each recorded trace in FOLDER."""

import gzip
import json
import subprocess
import sys
from pathlib import Path

traces = sorted(Path(sys.argv[1]).glob("*.jsonl.gz"))
matching = 0
for trace in traces:
    header, *frames = (json.loads(line) for line in gzip.decompress(trace.read_bytes()).splitlines())
    # The command receives only the inputs, never the recorded outputs.
    given = [header, *({"f": frame["f"], "in": frame["in"]} for frame in frames)]
    output = subprocess.check_output(
        sys.argv[2:], input="\n".join(map(json.dumps, given)), text=True, timeout=600
    )
    pairs = zip(frames, map(json.loads, output.splitlines()), strict=True)
    wrong = next(
        (want["f"] for want, got in pairs if got != {key: want[key] for key in ("f", "out", "rng")}), None
    )
    matching += wrong is None
    if wrong is not None:
        print(f"{trace.name} differs from frame {wrong}")
print(f"traces: {matching} of {len(traces)} match")
sys.exit(not 0 < matching == len(traces))
