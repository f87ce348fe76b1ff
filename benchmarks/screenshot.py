"""The README's picture, from a real run: `python -m benchmarks.screenshot`."""

import shutil

from playwright.sync_api import expect, sync_playwright

from benchmarks.server import ROOT, Server

if __name__ == "__main__":
    with Server() as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 720})
        page.goto(f"{server.url}/?model=attention&length=8&hidden=16&epochs=4")
        expect(page.get_by_label("number input for Epochs")).to_have_value("4", timeout=60_000)
        page.get_by_role("button", name="Train", exact=True).click()
        expect(page.get_by_text("Predicted at epoch 4")).to_be_visible(timeout=60_000)
        page.mouse.move(0, 0)
        page.screenshot(path=ROOT / "docs" / "train.png")
