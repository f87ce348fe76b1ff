"""The main path in a stock Firefox, which Playwright cannot drive; Mozilla's own Marionette can."""

import pytest
from marionette_driver import By, Wait
from marionette_driver.errors import NoSuchElementException, StaleElementException
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

import s2s
from benchmarks.server import free_port
from tests.ui.browsing import PATIENCE, installed


class Firefox:
    def __init__(self, driver):
        self.driver = driver

    def until(self, condition, what):
        redrawn = (NoSuchElementException, StaleElementException)
        return Wait(self.driver, PATIENCE / 1000, 0.2, redrawn).until(lambda _: condition(), message=what)

    def find(self, path):
        def visible():
            return next((e for e in self.driver.find_elements(By.XPATH, path) if e.is_displayed()), None)

        return self.until(visible, path)

    def press(self, name):
        self.find(f'//button[.="{name}"][not(@disabled or @role or @tabindex)]').click()

    def open(self, name):
        self.find(f'//button[@role="tab"][.="{name}"]').click()

    def field(self, name):
        return self.find(f'//input[@name="{name}"][not(@type="range")]')

    def type(self, name, text):
        self.field(name).send_keys(Keys.CONTROL, "a")
        self.field(name).send_keys(text)

    def shows(self, text):
        self.until(lambda: text in self.driver.execute_script("return document.body.innerText"), text)


@pytest.fixture
def firefox(tmp_path):
    downloads = {"browser.download.folderList": 2, "browser.download.dir": str(tmp_path)}
    driver = Marionette(
        bin=installed("firefox-esr", "firefox"),
        port=free_port(),
        headless=True,
        prefs=downloads | {"browser.download.alwaysOpenPanel": False},
        gecko_log=str(tmp_path / "firefox.log"),
        workspace=str(tmp_path),
    )
    try:
        driver.start_session()
        driver.set_window_rect(width=1280, height=900)
        yield Firefox(driver)
    finally:
        driver.cleanup()


def test_train_pause_reload_generalise_download_upload_and_copy_a_link(firefox, server, tmp_path):
    firefox.driver.navigate(server.url)
    firefox.type("train.epochs", "19")
    firefox.field("train.slow").click()
    firefox.press("Train")
    firefox.shows("In slow motion")
    firefox.press("Pause")
    firefox.shows("Paused at epoch")

    firefox.driver.refresh()
    firefox.shows("Paused at epoch")
    assert firefox.field("train.epochs").get_property("value") == "19"
    assert firefox.field("train.slow").is_selected()
    firefox.field("train.slow").click()
    firefox.press("Resume")
    firefox.shows("Finished: ")

    firefox.open("Generalise")
    firefox.shows("Trained at length 5")
    firefox.type("generalise.lengths", "5 40")
    firefox.press("Test")
    firefox.shows("0% at length 40")

    firefox.open("Runs")
    firefox.press("Download this run")
    saved = firefox.until(
        lambda: next((path for path in tmp_path.glob("*.safetensors") if path.stat().st_size), None), "a file"
    )
    assert s2s.load(saved).run.settings.epochs == 19
    firefox.field("runs.upload").send_keys(str(saved))
    firefox.shows("2 of 200 runs")

    firefox.press("Copy link")
    firefox.shows("Link copied")
    firefox.field("runs.name").send_keys(Keys.CONTROL, "v")
    pasted = firefox.field("runs.name").get_property("value")
    assert pasted.startswith(f"{server.url}/?tab=runs") and "epochs=19" in pasted
