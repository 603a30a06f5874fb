#!/usr/bin/python3
"""Measures `relan ui` with a large library, in headless Chromium.

start  the time from starting relan to a painted page that lists every game, in a browser that is running
       and in one that relan starts. The yardstick is an empty page, opened in the same way.
idle   the share of one core that relan's processes and the browser's use while nothing happens. The
       yardstick is the same browser with an empty page.
"""

import argparse
import os
import sys
import time
from pathlib import Path
from typing import Any

from harness import BUILD, RELAN, print_heading, print_row, ratios, spread

sys.path.append(str(BUILD.parent / "tests" / "system"))

from rig import browser, sandbox  # noqa: E402
from rig.machine import copied_tools, fresh_machine  # noqa: E402
from rig.processes import descendants  # noqa: E402
from rig.waiting import wait_until  # noqa: E402
from rig.window import Home, Window, hide_installed_games, write  # noqa: E402

ICON = BUILD.parent / "src" / "apps" / "ui" / "page" / "icon.svg"
SETTLING_SECONDS = 30  # Chromium collects garbage for a while after a page has loaded


def make_home(machine: Any, games: int) -> Any:
    home = Home(machine, "alice", lan_only=True, links=False)
    for number in range(games):
        home.install(f"Game {number}")
        entry = home.folder / f".local/share/applications/game-{number}.desktop"
        write(entry, entry.read_text() + f"Icon={write(home.folder / f'{number}.svg', ICON.read_text())}\n")
    return home


def await_paint(page: Any, condition: str) -> None:
    painted = "new Promise((done) => requestAnimationFrame(() => setTimeout(done, 0, true)))"
    wait_until(lambda: page.evaluate(f"{condition} && {painted}"), "the page")


def end(*processes: Any) -> None:
    for process in processes:
        process.popen.terminate()
        process.wait()


def time_starts(machine: Any, home: Any, games: int, is_cold: bool) -> tuple[float, float]:
    """Returns the seconds for an empty page, and for the window."""
    empty = write(home.folder / "empty.html", "<title>empty</title>").as_uri()
    is_empty, is_usable = (
        "document.title === 'empty'",
        f"document.querySelectorAll('#games li').length === {games}",
    )
    start = time.monotonic()
    page = machine.keep(browser.Page(machine, None))
    if not is_cold:
        time.sleep(2)
        start = time.monotonic()
    page.open(empty)
    await_paint(page, is_empty)
    yardstick = time.monotonic() - start
    if is_cold:
        end(page.process)
        profile = machine.new_folder("chromium")
        home.use_chromium(profile)
    start = time.monotonic()
    window = Window(machine, home.relan("ui", *([] if is_cold else ["--no-browser"])))
    if is_cold:
        page = machine.keep(browser.Page(machine, None, profile))
    else:
        page.open(window.url)
    await_paint(page, is_usable)
    ours = time.monotonic() - start
    page.click("Host")
    page.shows("Copy invite")
    page.call("Browser.close")
    end(window.process)
    return yardstick, ours


def cpu_seconds(process: Any) -> float:
    """Returns the time that the threads of the process and of its descendants have run."""
    pids = [process.pid, *descendants(process.pid)]
    fields = [Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split() for pid in pids]
    return sum(int(ticks) for one in fields for ticks in one[11:15]) / os.sysconf("SC_CLK_TCK")


def print_idle(name: str, seconds: float, page: Any, window: Any = None) -> None:
    time.sleep(SETTLING_SECONDS)
    processes = [page.process] + ([window.process] if window else [])
    before = [cpu_seconds(process) for process in processes]
    time.sleep(seconds)
    shares = [100 * (cpu_seconds(one) - was) / seconds for one, was in zip(processes, before, strict=True)]
    print_row(name, *(f"{share:.2f}%" for share in (shares[0], sum(shares[1:]), sum(shares))))


def run_idle(machine: Any, home: Any, seconds: float) -> None:
    print_heading("Idle", "Chromium", "relan", "Both")
    page = machine.keep(browser.Page(machine, None))
    page.resize(1280, 800)
    time.sleep(60)  # a new profile does work of its own in its first minute
    print_idle("an empty page", seconds, page)
    window = home.window()
    page.open(window.url)
    page.shows("Game 1")
    print_idle("the first screen", seconds, page, window)
    page.click("Host")
    page.shows("Copy invite")
    for name in ("bob", "carol", "dave"):
        machine.play("join", page.evaluate("invite.value"), "--name", name)
    page.shows("4 players")
    print_idle("hosting three friends", seconds, page, window)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--parts", nargs="+", choices=["start", "idle"], default=["start", "idle"])
    parser.add_argument("--games", type=int, default=500, help="in the library (default: 500)")
    parser.add_argument("--rounds", type=int, default=7, help="starts for each row (default: 7)")
    parser.add_argument("--seconds", type=float, default=60, help="length of an idle sample (default: 60)")
    parser.add_argument("--relan", default=RELAN, help="the program to measure (default: build/relan)")
    options = parser.parse_args()
    os.umask(0o022)
    sandbox.enter()
    with copied_tools(options.relan) as tools, fresh_machine(tools) as machine:
        hide_installed_games()
        home = make_home(machine, options.games)
        if "start" in options.parts:
            print_heading("Start", "Empty page, s", "Window, s", "Ratio")
            for name, is_cold in (("the browser is running", False), ("relan starts the browser", True)):
                rounds = [time_starts(machine, home, options.games, is_cold) for _ in range(options.rounds)]
                empty, ours = zip(*rounds, strict=True)
                print_row(name, spread(empty), spread(ours), spread(ratios(ours, empty)))
        if "idle" in options.parts:
            run_idle(machine, home, options.seconds)


if __name__ == "__main__":
    main()
