"""Drives a page in headless Chromium through the DevTools protocol."""

import base64
import itertools
import json
import os
import urllib.request
from pathlib import Path

import websocket

from .waiting import wait_until

SLOW = 120  # timeout in seconds; starting normally takes a few


class Page:
    def __init__(self, machine, url):
        profile = machine.new_folder("chromium")
        # Chromium cannot create its own sandbox inside the tests' namespaces.
        options = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage", "--no-first-run"]
        options += ["--no-proxy-server", "--remote-debugging-port=0", f"--user-data-dir={profile}"]
        program = os.environ.get("CHROMIUM", "chromium")
        browser = machine.start(program, *options, "about:blank", environment={"TMPDIR": "/tmp"})
        address = browser.says(r"DevTools listening on ws://([^/]+)/", SLOW)[1]
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

        def tab():
            with opener.open(f"http://{address}/json", timeout=SLOW) as listing:
                return next((one for one in json.load(listing) if one["type"] == "page"), None)

        place = wait_until(tab, "a tab", SLOW)["webSocketDebuggerUrl"]
        self._socket = websocket.create_connection(place, SLOW, suppress_origin=True, http_no_proxy=["*"])
        self._numbers = itertools.count(1)
        self.open(url)

    def call(self, method, **params):
        number = next(self._numbers)
        self._socket.send(json.dumps({"id": number, "method": method, "params": params}))
        while (answer := json.loads(self._socket.recv())).get("id") != number:
            pass
        return answer.get("result", {})

    def open(self, url):
        self.call("Page.navigate", url=url)

    def evaluate(self, expression):
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        return answer.get("result", {}).get("value")

    @property
    def text(self):
        return self.evaluate("document.body.innerText") or ""

    def shows(self, text):
        """Waits until the page contains `text`."""
        wait_until(lambda: text in self.text, f"{text!r} on the page", SLOW, 0.05)

    def become_phone(self):
        self.call(
            "Emulation.setDeviceMetricsOverride", width=360, height=740, deviceScaleFactor=1, mobile=True
        )
        self.call("Emulation.setTouchEmulationEnabled", enabled=True)

    def screenshot(self, name):
        """Saves NAME.png in the folder RELAN_SCREENSHOTS, if that variable is set."""
        if folder := os.environ.get("RELAN_SCREENSHOTS"):
            Path(folder, f"{name}.png").write_bytes(
                base64.b64decode(self.call("Page.captureScreenshot")["data"])
            )

    def type_line(self, text):
        self.call("Input.insertText", text=text)
        self.call("Input.dispatchKeyEvent", type="keyDown", key="Enter", windowsVirtualKeyCode=13, text="\r")

    def close(self):
        self._socket.shutdown()
