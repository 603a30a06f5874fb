"""Helpers shared by the benchmarks: child processes, memory readings, medians with quartiles, and tables."""

import re
import statistics
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

BUILD = Path(__file__).resolve().parent.parent / "build"
RELAN = str(BUILD / "relan")
TIMEOUT = 120

Process = subprocess.Popen[str]


@contextmanager
def started(command: Sequence[str]) -> Iterator[Process]:
    """Runs a command with piped stdin and stdout, and kills it when the `with` block ends."""
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def next_line(process: Process) -> str:
    assert process.stdout is not None
    line = process.stdout.readline()
    if not line:
        raise RuntimeError(f"{process.args!r} ended early")
    return line.strip()


def output_of(command: Sequence[str]) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True, timeout=TIMEOUT).stdout


@contextmanager
def relay(*options: str, address: str = "127.0.0.1") -> Iterator[tuple[str, Process]]:
    """Starts `relan serve` and yields its URL and process. Its log is discarded after the first line."""
    script = 'exec "$@" 2> >(head -n 1; cat >/dev/null)'
    with started(["bash", "-c", script, "bash", RELAN, "serve", address + ":0", *options]) as process:
        url = re.search(r"wss?://[^/]+", next_line(process))
        assert url is not None
        yield url.group(), process


def memory_kib(pid: int, field: str) -> int:
    """Returns a field of /proc/PID/status or /proc/PID/smaps_rollup, such as VmHWM."""
    text = Path(f"/proc/{pid}/status").read_text() + Path(f"/proc/{pid}/smaps_rollup").read_text()
    found = re.search(rf"^{field}:\s*(\d+) kB", text, re.MULTILINE)
    assert found is not None
    return int(found.group(1))


def spread(values: Sequence[float], digits: int = 2) -> str:
    """Formats the values as "median (lower quartile to upper quartile)"."""
    low, median, high = statistics.quantiles(values, n=4, method="inclusive")
    return f"{median:.{digits}f} ({low:.{digits}f} to {high:.{digits}f})"


def ratios(ours: Sequence[float], yardstick: Sequence[float]) -> list[float]:
    return [a / b for a, b in zip(ours, yardstick, strict=True)]


def print_row(*columns: object) -> None:
    print("|", " | ".join(map(str, columns)), "|", flush=True)


def print_heading(*columns: str) -> None:
    print()
    print_row(*columns)
    print_row(*["---"] * len(columns))
