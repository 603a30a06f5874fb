"""Reads the output of `relan status` and `relan doctor`."""

import re

ROW = re.compile(
    r"\S+ +(?P<address>\S+) +(?P<path>.+?) +(?P<trip>-|[\d.]+ ms) +(?:-|[\d.]+ ms) +(?P<lost>\d+/\d+)"
    r" +(?P<loss>\S+) +[\d.]+ +[\d.]+"
)


def table_of(text, name):
    """Returns the part of the output of `relan status` that the process of the player `name` reported."""
    (table,) = (part for part in text.split("\n\n") if part.startswith(f"{name} ("))
    return table


def row_of(table, name):
    """Returns the match of ROW for the member `name`."""
    (line,) = (line for line in table.splitlines()[1:] if line.startswith(f"{name} "))
    return ROW.fullmatch(line)


def doctor(machine, *words):
    """Runs `relan doctor`. Returns its exit status, and the verdict and stage of each line ("ok DNS")."""
    process = machine.relan("doctor", *words)
    return process.wait(), [" ".join(line.split(":")[0].split()) for line in process.stdout.splitlines()]


def finding(process, start):
    """Returns the verdict and the text of the doctor's one line whose stage and text begin with `start`."""
    (line,) = (line for line in process.stdout.splitlines() if line[6:].startswith(start))
    return line[:6].strip(), line.partition(": ")[2]
