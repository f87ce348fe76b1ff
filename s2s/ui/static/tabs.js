// Moving about the page: its tabs, and bringing things into view.
{
  let switchTab;
  const inOpenTab = (selector) =>
    [...document.querySelectorAll(`.lab-tab ${selector}`)].find((element) => element.checkVisibility());
  lab.inOpenTab = inOpenTab;

  // Gradio's tabs can be switched only by one of its own events, which exists once the page is mounted.
  lab.tabsMounted = (trigger) => {
    switchTab = trigger;
    if (lab.wantedTab) switchTab();
  };

  lab.effects.tab = (name) => {
    lab.wantedTab = name;
    switchTab?.();
    scrollTo(0, 0);
  };

  // On a phone, results lie below their controls.
  lab.effects.reveal = (selector) => {
    const element = inOpenTab(selector);
    const top = element?.getBoundingClientRect().top;
    const still = matchMedia("(prefers-reduced-motion: reduce)").matches;
    if (top < 0 || top > innerHeight * 0.45) element.scrollIntoView({ behavior: still ? "auto" : "smooth" });
  };
}
