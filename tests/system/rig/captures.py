"""Reads and validates relan's --pcap files with tshark."""

CHECKS = [word for name in ("ip", "udp", "tcp") for word in ("-o", f"{name}.check_checksum:TRUE")]
FAULTS = "_ws.malformed || _ws.expert.severity >= error || " + " || ".join(
    f"{name}.checksum.status != 1" for name in ("ip", "udp", "tcp", "icmp", "icmpv6")
)


def read_capture(machine, path, wanted, *fields):
    """Returns a tuple of `fields` for each frame that matches the display filter `wanted`."""
    options = [word for field in fields for word in ("-e", field)]
    tshark = machine.start("tshark", "-n", "-r", path, *CHECKS, "-Y", wanted, "-T", "fields", *options)
    assert tshark.wait(120) == 0
    return [tuple(line.split("\t")) for line in tshark.stdout.splitlines()]


def assert_sound(machine, path):
    """Asserts that tshark finds no malformed frame, error or bad checksum."""
    assert read_capture(machine, path, FAULTS, "frame.number", "_ws.expert.message") == []
