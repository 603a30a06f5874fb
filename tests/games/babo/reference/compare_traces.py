"""compare_traces.py FOLDER COMMAND...: each trace in FOLDER must come out of COMMAND as it was recorded."""

import gzip
import json
import subprocess
import sys
from pathlib import Path

traces = sorted(Path(sys.argv[1]).glob("*.jsonl.gz"))
matching = 0
for trace in traces:
    header, *frames = (json.loads(line) for line in gzip.decompress(trace.read_bytes()).splitlines())
    # It is given none of the answers.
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
