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


# Chromium cannot create its own sandbox inside the tests' namespaces.
OPTIONS = (
    "--headless --no-sandbox --disable-gpu --disable-dev-shm-usage --no-first-run --no-proxy-server".split()
)
OPTIONS += ["--remote-debugging-port=0"]
CHROMIUM = os.environ.get("CHROMIUM", "chromium")
# Returns the middle of a button, unless something else lies there.
FIND_BUTTON = """(label) => {
  for (const one of document.querySelectorAll('button, summary, label.check span')) {
    if (![one.getAttribute('aria-label'), one.firstChild?.textContent.trim()].includes(label)) continue;
    one.scrollIntoView({block: 'nearest'});
    const {x, y, width, height} = one.getBoundingClientRect();
    const middle = [x + width / 2, y + height / 2];
    if (width > 0 && !one.disabled && one.contains(document.elementFromPoint(...middle))) return middle;
  }
}"""


class Page:
    def __init__(self, machine, url, profile=None):
        """Opens `url` in a new Chromium, or takes the tab of the one whose folder is `profile`."""
        if not profile:
            profile = machine.new_folder("chromium")
            folder = f"--user-data-dir={profile}"
            self.process = machine.start(
                CHROMIUM, *OPTIONS, folder, "about:blank", environment={"TMPDIR": "/tmp"}
            )
        file = profile / "DevToolsActivePort"
        port = wait_until(lambda: file.exists() and file.read_text().split(), "Chromium", SLOW)[0]
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

        def tab():
            with opener.open(f"http://127.0.0.1:{port}/json", timeout=SLOW) as listing:
                return next((one for one in json.load(listing) if one["type"] == "page"), None)

        place = wait_until(tab, "a tab", SLOW)["webSocketDebuggerUrl"]
        self._socket = websocket.create_connection(place, SLOW, suppress_origin=True, http_no_proxy=["*"])
        self._numbers = itertools.count(1)
        self.clicks = 0
        if url:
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
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        return answer.get("result", {}).get("value")

    @property
    def text(self):
        return self.evaluate("document.body.innerText") or ""

    def shows(self, text):
        """Waits until the page contains `text`."""
        wait_until(lambda: text in self.text, f"{text!r} on the page", SLOW, 0.05)

    def _middle_of(self, label):
        return wait_until(lambda: self.evaluate(f"({FIND_BUTTON})({json.dumps(label)})"), label, pause=0.05)

    def tap(self, label):
        x, y = self._middle_of(label)
        self.call("Input.dispatchTouchEvent", type="touchStart", touchPoints=[{"x": x, "y": y}])
        self.call("Input.dispatchTouchEvent", type="touchEnd", touchPoints=[])

    def click(self, label, count=1):
        """Clicks with the mouse on the button that shows `label`, or has that name for a screen reader."""
        x, y = self._middle_of(label)
        for kind in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=count)
        self.clicks += 1

    def press(self, key, code, **more):
        self.call("Input.dispatchKeyEvent", type="keyDown", key=key, windowsVirtualKeyCode=code, **more)
        self.call("Input.dispatchKeyEvent", type="keyUp", key=key, windowsVirtualKeyCode=code)

    def fill(self, field, text):
        """Types `text` in place of the contents of the field with that id."""
        find = f"const field = document.getElementById('{field}'); field?.focus(); field?.select();"
        wait_until(
            lambda: self.evaluate(f"{{ {find} document.activeElement === field; }}"), f"the field {field}"
        )
        self.call("Input.insertText", text=text)

    def _clipboard(self, call):
        self.call("Browser.grantPermissions", permissions=["clipboardReadWrite", "clipboardSanitizedWrite"])
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)
        return self.evaluate(f"navigator.clipboard.{call}")

    @property
    def copied(self):
        return self._clipboard("readText()")

    def paste(self, text):
        self._clipboard(f"writeText({json.dumps(text)})")
        self.press("v", 86, modifiers=2, commands=["paste"])

    def resize(self, width, height, scheme="light"):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)
        self.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])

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
