"""Drives Chromium or Firefox as a user would."""

import os
import shutil
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.webdriver.support.wait import WebDriverWait

AXE = Path(__file__).parent.parent / "node_modules/axe-core/axe.min.js"
MARKUP = "</script><!--<img src=x onerror=\"document.title='ran'\"> --> &amp; '{{7*7}}' {\\an8}"
NAME = '<b>#1 %41 & "é"?.webm'

in_both_browsers = pytest.mark.parametrize("browser", ["chromium", "firefox"], indirect=True)

_CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
_DRIVER = shutil.which("chromedriver")
_FIREFOX = shutil.which("firefox") or shutil.which("firefox-esr")
_GECKODRIVER = shutil.which("geckodriver")


def start_browser(kind, downloads):
    """With a new profile."""
    if not ((_CHROMIUM and _DRIVER) if kind == "chromium" else (_FIREFOX and _GECKODRIVER)):
        pytest.skip(f"{kind} and its driver are not installed: see CONTRIBUTING.md")
    return start_chromium() if kind == "chromium" else _start_firefox(downloads)


def _start_firefox(downloads):
    options = webdriver.FirefoxOptions()
    options.binary_location = _FIREFOX
    options.add_argument("-headless")
    options.enable_bidi = True  # its window cannot be as narrow as a phone, but its viewport can
    options.unhandled_prompt_behavior = "ignore"
    preferences = {"browser.download.folderList": 2, "browser.download.dir": str(downloads), "media.volume_scale": "0"}
    preferences |= {"browser.download.alwaysOpenPanel": False, "media.autoplay.default": 0}
    for name, value in preferences.items():
        options.set_preference(name, value)
    return webdriver.Firefox(options, webdriver.FirefoxService(_GECKODRIVER))


def start_chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = _CHROMIUM
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"
    flags += " disable-sync disable-dev-shm-usage mute-audio"
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags += " no-sandbox"
    for flag in flags.split():
        options.add_argument(f"--{flag}")
    return webdriver.Chrome(options, webdriver.ChromeService(_DRIVER))


class Browser:
    def __init__(self, driver, downloads):
        self.driver = driver
        self.run = driver.execute_script
        self._downloads = downloads
        if driver.name == "chrome":
            driver.execute_cdp_cmd("Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(downloads)})
        self.resize(1280, 900)

    def resize(self, width, height, scheme="light"):
        if self.driver.name == "firefox":
            viewport = {"width": width, "height": height}
            self.driver.browsing_context.set_viewport(context=self.driver.current_window_handle, viewport=viewport)
            return
        screen = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        preference = {"name": "prefers-color-scheme", "value": scheme}
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": [preference]})

    def open(self, path, link=""):
        self.visit(Path(path).absolute().as_uri() + link)

    def visit(self, url):
        self.driver.get(url)
        self._wait_for_player()

    def reload(self):
        self.driver.refresh()
        self._wait_for_player()

    def _wait_for_player(self):
        """It may start after the page has loaded."""
        self.wait_for(lambda: self.run("return !document.body.ariaBusy"))

    def all(self, selector):
        return self.driver.find_elements("css selector", selector)

    def click(self, selector, place=0):
        self.all(selector)[place].click()

    def type(self, selector, text):
        """In place of what the field holds."""
        field = self.all(selector)[0]
        field.send_keys(webdriver.Keys.CONTROL, "a")
        field.send_keys(webdriver.Keys.DELETE, text)

    def press(self, *keys):
        webdriver.ActionChains(self.driver).send_keys(*keys).perform()

    def edit(self, place, **fields):
        """Returns once the editor has closed, or has complained."""
        self.click(".edit", place)
        for name, text in fields.items():
            self.type(f"[name={name}]", text)
        self.submit()

    def submit(self, button="main"):
        self.all(".editor .main" if button == "main" else f"[name={button}]")[0].send_keys(webdriver.Keys.ENTER)
        self.wait_for(lambda: not self.all(".editor") or self.texts(".editor .notice"))

    def search(self, query):
        self.type("#search", query)
        self.run(
            "document.getElementById('found').textContent = 'Searching...';"
            "document.getElementById('search').dispatchEvent(new Event('input'))"
        )
        self.wait_for(lambda: self.texts("#found") != ["Searching..."])
        return self.texts(".text")

    @property
    def notices(self):
        return self.texts("#notices span")

    def answer(self, notice, label):
        """Presses a button of the notice that has this text, once it is there."""
        button = f"//*[@id='notices']/p[contains(span, '{notice}')]/button[.='{label}']"
        self.wait_for(lambda: self.driver.find_elements("xpath", button))
        self.driver.find_element("xpath", button).click()

    def choose(self, selector, *files):
        self.run("document.getElementById('downloads').open = true")
        self.all(selector)[0].send_keys("\n".join(str(Path(file).absolute()) for file in files))

    def texts(self, selector):
        """Of the elements that are shown."""
        shown = "[...document.querySelectorAll(arguments[0])].filter((one) => one.checkVisibility())"
        return self.run(f"return {shown}.map((one) => one.innerText ?? one.textContent)", selector)

    def player(self, value):
        return self.run(f"return document.querySelector('video').{value}")

    def wait_for(self, condition):
        WebDriverWait(self.driver, 20, 0.05).until(lambda _: condition())

    def download(self, button, name):
        self.run("document.getElementById('downloads').open = true")
        (path := self._downloads / name).unlink(missing_ok=True)
        self.click(button)
        self.wait_for(lambda: path.exists() and path.stat().st_size)
        return path

    def is_in_view(self, element):
        """Whether its top and its bottom are both on the screen, with nothing over them."""
        script = """const [element] = arguments, box = element.getBoundingClientRect();
            return [box.top + 3, box.bottom - 3].every(
                (y) => element.contains(document.elementFromPoint(box.left + box.width / 2, y)))"""
        return self.run(script, element)

    def accessibility_faults(self):
        """What axe-core calls serious or critical, and any sideways scrolling, at both widths and in both schemes."""
        if not AXE.exists():
            pytest.skip("axe-core is not installed: see CONTRIBUTING.md")
        self.run(AXE.read_text("utf-8"))
        faults = []
        for screen in [(width, 900, scheme) for width in (390, 1280) for scheme in ("light", "dark")]:
            self.resize(*screen)
            options = {"resultTypes": ["violations"], "preload": False}
            for fault in self.run("return axe.run(arguments[0]).then((found) => found.violations)", options):
                if fault["impact"] in ("serious", "critical"):
                    faults.append((screen, fault["id"], fault["nodes"][0]["html"], fault["nodes"][0]["failureSummary"]))
            if self.run("return document.documentElement.scrollWidth > document.documentElement.clientWidth"):
                faults.append((screen, "scrolls sideways"))
        return faults
