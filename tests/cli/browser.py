"""Headless Chromium, driven through its debugging pipe."""

import fcntl
import json
import os
import select
import subprocess

PATIENCE_SECONDS = 120
FLAGS = [
    "--headless",
    "--remote-debugging-pipe",
    # The sandbox does not start as root, which CI is.
    *(["--no-sandbox"] if os.geteuid() == 0 else []),
    "--disable-gpu",
    "--disable-background-networking",
    "--disable-component-update",
    "--no-first-run",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]
KEY_CODES = {"Tab": 9, "Enter": 13, "Escape": 27, "ArrowRight": 39, "ArrowDown": 40}


class Browser:
    """One tab. `complaints` and `requests` collect what the page that was opened last did."""

    def __init__(self, program, profile):
        commands, self.to_browser = os.pipe()
        self.from_browser, answers = os.pipe()
        # Chromium reads descriptor 3 and writes 4. Higher copies cannot be in the way of those.
        ends = [fcntl.fcntl(end, fcntl.F_DUPFD, 10) for end in (commands, answers)]
        redirect = f'exec "$@" 3<&{ends[0]} 4>&{ends[1]}'
        self.process = subprocess.Popen(
            ["bash", "-c", redirect, "bash", program, *FLAGS, f"--user-data-dir={profile}"],
            pass_fds=ends,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        for end in [commands, answers, *ends]:
            os.close(end)
        self.unread = b""
        self.session = {}
        self.complaints = []
        self.requests = []
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", **target, flatten=True)
        for domain in ["Page", "Runtime", "Log", "Network"]:
            self.call(f"{domain}.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)

    def close(self):
        # Chromium ends when its pipe does.
        os.close(self.to_browser)
        self.process.wait(PATIENCE_SECONDS)
        os.close(self.from_browser)

    def receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.from_browser], [], [], PATIENCE_SECONDS)[0], "Chromium hangs"
            data = os.read(self.from_browser, 1 << 20)
            assert data, "Chromium has ended"
            self.unread += data
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        method = message.get("method")
        if method == "Network.requestWillBeSent":
            self.requests.append(message["params"]["request"]["url"])
        if method in {"Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded"}:
            self.complaints.append(message["params"])
        assert method != "Page.javascriptDialogOpening", message
        return message

    def call(self, method, **params):
        command = {"id": 1, "method": method, "params": params, **self.session}
        os.write(self.to_browser, json.dumps(command).encode() + b"\0")
        while "id" not in (answer := self.receive()):
            pass
        assert "result" in answer, answer
        return answer["result"]

    def open(self, path, *, size=(1400, 900), scheme="light", script=True):
        metrics = {"width": size[0], "height": size[1], "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **metrics)
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.call("Emulation.setEmulatedMedia", features=features)
        self.call("Emulation.setScriptExecutionDisabled", value=not script)
        self.complaints, self.requests = [], []
        self.call("Page.navigate", url=path.resolve().as_uri())
        while self.receive().get("method") != "Page.loadEventFired":
            pass

    def evaluate(self, expression):
        answer = self.call(
            "Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True
        )
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def each(self, selector, expression):
        """The expression's value for each element `it` that matches."""
        elements = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return self.evaluate(f"{elements}.map((it) => {expression})")

    def texts(self, selector):
        return self.each(selector, "it.textContent")

    def boxes(self, selector):
        return self.each(selector, "it.getBoundingClientRect().toJSON()")

    def mouse(self, kind, x, y, **more):
        self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, **more)

    def click(self, selector, drag_by=0):
        """Presses the middle of the first match, and lets go so many pixels further down."""
        element = f"document.querySelector({json.dumps(selector)})"
        self.evaluate(f"{element}.scrollIntoView({{block: 'center'}})")
        box = self.boxes(selector)[0]
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        self.mouse("mousePressed", x, y, button="left", clickCount=1)
        self.mouse("mouseMoved", x, y + drag_by, button="left")
        self.mouse("mouseReleased", x, y + drag_by, button="left", clickCount=1)

    def press(self, *keys):
        for key in keys:
            for kind in ["keyDown", "keyUp"]:
                code = KEY_CODES.get(key, 0)
                self.call("Input.dispatchKeyEvent", type=kind, key=key, windowsVirtualKeyCode=code)

    def search(self, text):
        self.evaluate("document.querySelector('input[type=search]').focus()")
        self.evaluate("document.activeElement.select()")
        self.call("Input.insertText", text=text)
