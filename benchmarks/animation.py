"""The README's animation, from a real run: `python -m benchmarks.animation`."""

import io
import shutil

from PIL import Image
from playwright.sync_api import sync_playwright

from benchmarks.server import ROOT, Server

SETTINGS = "model=attention&length=8&hidden=32&epochs=4"
MOMENT_MS, TOKEN_MS, REST_MS = 220, 380, 1400

if __name__ == "__main__":
    with Server() as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 640}, reduced_motion="reduce")
        page.set_default_timeout(120_000)
        page.goto(f"{server.url}/?{SETTINGS}")
        server.settle()
        page.get_by_role("button", name="Train", exact=True).click()
        page.get_by_text("Finished").wait_for()
        page.wait_for_selector("body[data-idle]", state="attached")
        frames, stage = [], page.locator(".stage:visible")

        def keep(milliseconds):
            page.evaluate("document.activeElement.blur()")
            frames.append((Image.open(io.BytesIO(stage.screenshot())).convert("RGB"), milliseconds))

        scrubber = page.get_by_label("Moment in training")
        last = int(scrubber.get_attribute("max"))
        for moment in range(last + 1):
            scrubber.fill(str(moment))
            keep(REST_MS if moment in (0, last) else MOMENT_MS)
        for _ in range(stage.locator(".step").count()):
            stage.locator("[data-play=step]").dispatch_event("click")
            keep(TOKEN_MS)
    size = frames[-1][0].size
    palette = frames[last][0].quantize(96)
    first, *rest = (
        f.crop((0, 0, *size)).quantize(palette=palette, dither=Image.Dither.NONE) for f, _ in frames
    )
    durations = [milliseconds for _, milliseconds in frames]
    first.save(ROOT / "docs" / "train.gif", save_all=True, append_images=rest, duration=durations, loop=0)
