"""Runs DOSBox and its gateway, `relan ipx`. A `computer` is a Machine, or a Host of the lab."""

from .waiting import wait_until

SETTINGS = "[ipx]\nipx=true\n[mixer]\nnosound=true\n[midi]\nmididevice=none\n"


def start_gateway(computer, invite, name):
    """Returns the Process, with its `port`, once the gateway is ready."""
    process = computer.relan("ipx", invite, "--listen", "127.0.0.1:0", "--name", name)
    process.port = int(process.says(r"ipxnet connect 127.0.0.1 (\d+)")[1])
    return process


def dosbox(computer, gateway, folder, *commands):
    settings = folder / f"{gateway.pid}.conf"
    settings.write_text(SETTINGS)
    commands = [f"mount c {folder}", "c:", f"ipxnet connect 127.0.0.1 {gateway.port}", *commands]
    options = [word for command in commands for word in ("-c", command)]
    return computer.start("dosbox", "-conf", settings, *options, environment={"SDL_VIDEODRIVER": "dummy"})


def assert_dosboxes_meet(machine, players):
    """Starts a DOSBox for each of two (computer, gateway) pairs. Each must answer the other's ping."""
    folder = machine.new_folder("dos")
    for number, (computer, gateway) in enumerate(players):
        # Each DOSBox pings in a loop, because a DOSBox cannot know when the other has started.
        (folder / f"PING{number}.BAT").write_text(f":again\r\nipxnet ping >> {number}.TXT\r\ngoto again\r\n")
        dosbox(computer, gateway, folder, f"PING{number}")
    for number, (_, other) in enumerate(reversed(players)):
        seat = other.says(r"the game at \S+ is 10\.0\.0\.(\d+)")[1]
        await_ping(folder / f"{number}.TXT", seat)


def await_ping(file, seat):
    """Waits until the output of `ipxnet ping` in `file` has an answer from 10.0.0.SEAT."""
    # DOSBox prints an IPX node address as if that were an IP address and a port.
    answer = f"Response from 0.0.10.0, port {seat} time="
    wait_until(lambda: file.exists() and answer in file.read_text(), answer)
