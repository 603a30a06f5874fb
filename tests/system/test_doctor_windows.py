"""Tests what relan.exe does for Windows itself: the self-test and its report, the firewall, and resources."""

import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from rig.inspection import finding
from rig.invites import CODE
from rig.wine import BUILD, SLOW, output_of, windows_path

pytestmark = pytest.mark.slow

ALL_STEPS = "hooks, names, UDP, TCP, IPX, DirectPlay"


def report_of(wine, doctor):
    path = finding(doctor, "report")[1].rpartition(": ")[2]
    assert path.startswith("C:\\")
    return (wine.folder / "prefix" / "drive_c" / path[3:].replace("\\", "/")).read_text()


def test_doctor_tests_both_dlls_and_saves_a_report_without_secrets(machine, wine, room, alice):
    folder = machine.new_folder("disk") / "Users" / "Ann Smith" / "relan"
    shutil.copytree(wine.unpacked, folder)
    doctor = wine.start(folder / "relan.exe", "doctor", room.url, environment={"RELAN_TOKEN": "hunter2"})
    assert doctor.wait(SLOW) == 0
    for bits in (32, 64):
        assert finding(doctor, f"{bits}-bit") == (
            "ok",
            f"a test program used relan{bits}.dll for {ALL_STEPS}",
        )
    report = report_of(wine, doctor)
    assert re.match(r"relan \d\S+\nWindows 10\.0, build \d+, on Wine", report)
    assert "\\Users\\[hidden]\\relan\\\n" in report
    assert report.endswith("".join(doctor.stdout.splitlines(keepends=True)[:-1]))
    assert "member: alice" in report
    assert not [secret for secret in (CODE[:32], "hunter2", "Ann", "relan://") if secret in report]


def test_doctor_names_a_broken_dll_and_a_missing_test_program(machine, wine):
    folder = shutil.copytree(wine.unpacked, machine.new_folder("broken") / "relan")
    (folder / "relan32.dll").write_bytes((folder / "relan32.dll").read_bytes()[:4096])
    (folder / "relan-test64.exe").unlink()
    doctor = wine.start(folder / "relan.exe", "doctor")
    assert doctor.wait(SLOW) == 1
    report = report_of(wine, doctor)
    assert re.search("FAIL  32-bit games: .*DLL did not load", report)
    assert re.search("FAIL  64-bit games: cannot find .*relan-test64.exe", report)
    assert "relan://" not in report + doctor.stdout

    alone = wine.start(wine.unpacked / "relan-test32.exe")
    assert "run: relan doctor" in output_of(alone, 1) and "passed" not in alone.stdout


@pytest.fixture
def firewall(machine, wine):
    """Puts tests/windows/system/fake_firewall.c in the place of Wine's firewall."""
    key = r"HKCR\CLSID\{304CE942-6E39-40D8-943A-B913C40C9CD4}\InprocServer32"

    def register(dll):
        assert wine.start("reg", "add", key, "/ve", "/d", dll, "/f", "/reg:64").wait(SLOW) == 0

    register(windows_path(Path(shutil.copy(BUILD / "win64" / "fake_firewall.dll", machine.home))))
    yield lambda tcp, udp: {"environment": {"FIREWALL_TCP": tcp, "FIREWALL_UDP": udp}}
    register(r"C:\windows\system32\hnetcfg.dll")


def test_host_and_doctor_say_that_the_firewall_blocks_relan(wine, firewall):
    def warnings(address, *state):
        host = wine.relan(
            "host", "--lan", "--listen", address, "--", wine.program("game"), "where", **firewall(*state)
        )
        assert host.wait(SLOW) == 0
        return re.findall("warning: Windows' firewall ([^,]*),", host.stderr)

    assert warnings("0.0.0.0:0", "blocked", "blocked") == ["blocks relan"]
    assert warnings("0.0.0.0:0", "allowed", "blocked") == ["blocks UDP to relan"]
    assert warnings("0.0.0.0:0", "restricted", "allowed") == []
    assert warnings("127.0.0.1:0", "blocked", "blocked") == []
    doctor = wine.relan("doctor", **firewall("restricted", "allowed"))
    assert doctor.wait(SLOW) == 0
    verdict, text = finding(doctor, "firewall")
    assert (verdict, "lets only some networks reach relan" in text) == ("note", True)


@pytest.mark.parametrize("how", ["logoff", "close"])
def test_relan_leaves_the_room_before_windows_ends_it(wine, room, alice, request, how):
    wine.environment["DISPLAY"] = request.getfixturevalue("desks")[0].environment["DISPLAY"]
    wine.join(room.url, "bob", wine.program("end_relan", 64), how).wait(SLOW)
    alice.relan.says(r"bob \(10.0.0.2\) left")
    assert "away" not in alice.relan.stderr


def test_the_arp_table_has_the_other_members(wine, room, alice, bob):
    neighbours = wine.join(room.url, "carol", wine.program("neighbours"))
    assert output_of(neighbours).splitlines() == [
        "alice fe80::aff:fe00:1%2 02000a000001",
        "bob fe80::aff:fe00:2%2 02000a000002",
    ]


def resource(file, kind):
    command = ["wrestool", "--extract", *(["--raw"] if kind != "group_icon" else []), f"--type={kind}", file]
    return subprocess.run(command, check=True, capture_output=True).stdout


def test_the_programs_have_a_version_and_relan_has_an_icon_and_a_manifest(wine):
    version = output_of(wine.relan("--version")).split()[1]
    for name in ("relan.exe", "relan32.dll", "relan64.dll", "relan-test32.exe", "relan-test64.exe"):
        strings = resource(wine.unpacked / name, "version").decode("utf-16-le")
        assert re.search(
            f"FileVersion\0+{re.escape(version)}\0.*OriginalFilename\0+{name}\0", strings, re.DOTALL
        )

    icon = resource(wine.unpacked / "relan.exe", "group_icon")
    assert sorted(icon[6 + 16 * entry] or 256 for entry in range(icon[4])) == [16, 24, 32, 48, 256]

    manifest = ElementTree.fromstring(resource(wine.unpacked / "relan.exe", "24"))
    assert manifest.find(".//{*}requestedExecutionLevel").get("level") == "asInvoker"
    assert manifest.find(".//{*}longPathAware").text == "true"
    assert len(manifest.findall(".//{*}supportedOS")) == 4
