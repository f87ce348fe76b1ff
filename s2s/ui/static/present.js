// Presentation mode: the page scaled to fill the screen, its controls folded away, and a key for each move.
{
  const [WIDTH, HEIGHT] = [1120, 690]; // what the page needs when its controls are folded
  const TARGETS = {
    train: '[data-do="train"], [data-do="compare"], [data-do="lesson.run"]',
    play: '[data-play="training"], [data-play="ask"]',
    next: 'button.next, [data-play="step"]',
  };
  const KEYS = { t: "train", p: "play", n: "next", arrowright: "next", pagedown: "next", c: "controls", escape: "leave" };

  function act(move) {
    const tab = [...document.querySelectorAll(".lab-tab")].find((each) => each.checkVisibility());
    if (move === "controls") document.body.toggleAttribute("data-unfolded");
    else if (move === "leave") lab.send("present", false);
    else tab.querySelector(TARGETS[move])?.click();
  }

  function apply() {
    const presenting = lab.state().present === true;
    document.body.toggleAttribute("data-present", presenting);
    const zoom = presenting ? Math.max(1, Math.min(innerWidth / WIDTH, innerHeight / HEIGHT)) : 1;
    document.body.style.setProperty("--zoom", zoom.toFixed(2));
  }
  lab.afterDrawing.push(apply);
  addEventListener("resize", apply);

  addEventListener("click", ({ target }) => {
    const move = target.closest("[data-move]")?.dataset.move;
    if (move) act(move);
  });

  addEventListener("keydown", (event) => {
    const move = KEYS[event.key?.toLowerCase()];
    const arrows = event.key?.length > 1 && event.target.matches("input");
    const taken = arrows || event.target.closest("input[type=text], textarea, select") || event.ctrlKey || event.metaKey || event.altKey;
    if (!move || taken || event.repeat || !lab.state().present) return;
    event.preventDefault();
    act(move);
  });
}
