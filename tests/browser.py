"""Headless Chromium, which can reach no host, on pages that the tests have made."""
import json
import re

from selenium import webdriver
from selenium.webdriver import ActionChains
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

OPTIONS = ("--headless=new", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage",
           "--disable-background-networking", "--disable-component-update", "--no-first-run",
           "--disable-smooth-scrolling", "--remote-debugging-pipe")


class Browser:
    def __init__(self, rig, reachable=None):
        rules = "MAP * ~NOTFOUND" + (f", EXCLUDE {reachable}" if reachable else "")
        options = webdriver.ChromeOptions()
        for option in (*OPTIONS, f"--host-resolver-rules={rules}",
                       f"--user-data-dir={rig.directory}/chromium"):
            options.add_argument(option)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        env = {"PATH": rig.env["PATH"], "HOME": str(rig.home()), "TMPDIR": str(rig.directory)}
        self.driver = webdriver.Chrome(service=Service("/usr/bin/chromedriver", env=env),
                                       options=options)
        self.driver.get("about:blank")

    def close(self):
        self.driver.quit()

    def open(self, page, theme="light", width=1200, media="screen", scripts=True):
        for command, arguments in {
            "setEmulatedMedia": {"media": media,
                                 "features": [{"name": "prefers-color-scheme", "value": theme}]},
            "setDeviceMetricsOverride": {"width": width, "height": 900, "deviceScaleFactor": 1,
                                         "mobile": False},
            "setScriptExecutionDisabled": {"value": not scripts},
        }.items():
            self.driver.execute_cdp_cmd(f"Emulation.{command}", arguments)
        self.requests()
        self.driver.get(page.as_uri())
        assert self.requests() == [page.as_uri()]
        assert self.complaints() == []

    def requests(self):
        """Gives the addresses that the page has requested since the last call of this."""
        events = (json.loads(entry["message"])["message"]
                  for entry in self.driver.get_log("performance"))
        urls = (event["params"]["request"]["url"] for event in events
                if event["method"] == "Network.requestWillBeSent")
        return [url for url in urls if url != "data:,"]

    def complaints(self):
        return [entry["message"] for entry in self.driver.get_log("browser")]

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector, what="innerText"):
        """Gives the text of each matching element that is not hidden."""
        return self.run("return Array.from(document.querySelectorAll(arguments[0]))"
                        ".filter(each => each.checkVisibility())"
                        ".map(each => each[arguments[1]].trim())", selector, what)

    def text(self, selector):
        return "\n".join(self.texts(selector))

    def rows(self, selector):
        return [row.split("\t") for row in self.texts(f"{selector} tr")]

    def facts(self, selector):
        return dict(zip(self.texts(f"{selector} dt"), self.texts(f"{selector} dd")))

    def style(self, selector, name):
        return self.run("return getComputedStyle(arguments[0])[arguments[1]]", self.find(selector),
                        name)

    def box(self, element):
        """Scrolls to an element, and gives its place in the window."""
        return self.run("(arguments[0].closest('svg') || arguments[0])"
                        ".scrollIntoView({block: 'center'});"
                        "return arguments[0].getBoundingClientRect().toJSON()", element)

    def mouse(self, kind, x, y, **more):
        self.driver.execute_cdp_cmd("Input.dispatchMouseEvent",
                                    {"type": f"mouse{kind}", "x": x, "y": y, **more})

    def middle(self, element):
        box = self.box(element)
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def hover(self, element):
        self.mouse("Moved", *self.middle(element))
        return self.text(".tip").splitlines()

    def drag(self, x, y, distance, **more):
        self.mouse("Pressed", x, y, button="left", clickCount=1, **more)
        self.mouse("Moved", x + distance, y, button="left", buttons=1, **more)
        self.mouse("Released", x + distance, y, button="left", clickCount=1, **more)

    def click(self, element):
        self.drag(*self.middle(element), 0)

    def named(self, selector, text):
        return self.run("return Array.from(document.querySelectorAll(arguments[0]))"
                        ".find(each => each.textContent === arguments[1])", selector, text)

    def press(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()

    def view(self):
        """The seconds that the first graph shows."""
        return tuple(map(float, re.findall(r"[\d.]+", self.texts(".graph output")[0])))
