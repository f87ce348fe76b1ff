"""A default run and its replay, in real Chromium: `python -m benchmarks.playback`."""

import shutil
import statistics
import time

from playwright.sync_api import sync_playwright

from benchmarks.report import finish, table, within
from benchmarks.server import Server

SLOWER = 4
FRAME_GAPS = """async (what) => {
  const button = [...document.querySelectorAll(`[data-play=${what}]`)].find((each) => each.offsetParent);
  button.click();
  const times = [];
  while (button.ariaPressed === "true") times.push(await new Promise(requestAnimationFrame));
  return times.slice(1).map((time, n) => (time - times[n]) / 1000);
}"""


def click_to_finished(page, seed):
    page.evaluate("seed => lab.send('train.seed', seed)", str(seed))
    page.wait_for_timeout(1500)
    started = time.perf_counter()
    page.get_by_role("button", name="Train", exact=True).dispatch_event("click")
    finished = "seed => document.querySelector('.status').textContent.match(`Finished.*seed ${seed}`)"
    page.wait_for_function(finished, arg=seed, polling=10)
    return time.perf_counter() - started


def gaps(page, label, what):
    taken = page.evaluate(FRAME_GAPS, what)
    usual, slow = statistics.median(taken), statistics.quantiles(taken, n=20)[-1]
    return label, f"{1 / usual:.0f}", *within(slow, 0.1)


if __name__ == "__main__":
    with Server() as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        (page := browser.new_page(viewport={"width": 1280, "height": 720})).goto(server.url)
        page.wait_for_selector("body[data-idle]", state="attached")
        server.settle()
        run = statistics.median(click_to_finished(page, seed) for seed in range(1, 6))
        table(("Median of five", "Measured", "Target"), [("From the click to Finished", *within(run, 1))])
        page.context.new_cdp_session(page).send("Emulation.setCPUThrottlingRate", {"rate": SLOWER})
        rows = [gaps(page, "Replay training", "training"), gaps(page, "Write the answer", "answer")]
        page.get_by_role("tab", name="Compare").click()
        page.get_by_label("Moment in training").last.wait_for()
        page.wait_for_selector("body[data-idle]", state="attached")
        rows.append(gaps(page, "A race of three", "training"))
        heading = (
            f"With the CPU slowed {SLOWER} times",
            "Frames a second, median",
            "A frame, 95th percentile",
        )
        table((*heading, "Target"), rows)
    finish()
