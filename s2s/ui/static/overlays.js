// What floats over the page: notices, and the explanations of terms.
{
  const DONE_SECONDS = 6;
  const made = (id) =>
    document.getElementById(id) ??
    document.querySelector(".gradio-container").appendChild(Object.assign(document.createElement("div"), { id }));
  let fading;

  lab.dismiss = () => document.getElementById("notice")?.remove();

  lab.effects.notice = (markup) => {
    const notice = made("notice");
    notice.className = "view";
    notice.innerHTML = `<div>${markup}</div><button type="button" aria-label="Dismiss">×</button>`;
    notice.lastChild.onclick = lab.dismiss;
    clearTimeout(fading);
    if (notice.querySelector(".done")) fading = setTimeout(lab.dismiss, 1000 * DONE_SECONDS);
  };

  lab.notify = (text) => {
    lab.effects.notice('<p class="error" role="alert"></p>');
    document.querySelector("#notice p").textContent = text;
  };

  function explain({ target }) {
    const term = target.closest?.("[data-tip]");
    if (!term) return document.getElementById("tip")?.remove();
    const [tip, place] = [made("tip"), term.getBoundingClientRect()];
    tip.textContent = term.dataset.tip;
    const below = place.bottom + tip.offsetHeight + 12 < innerHeight;
    tip.style.left = `${Math.max(6, Math.min(place.left, innerWidth - tip.offsetWidth - 6))}px`;
    tip.style.top = `${below ? place.bottom + 6 : place.top - tip.offsetHeight - 6}px`;
  }
  for (const kind of ["pointerover", "focusin", "scroll"]) addEventListener(kind, explain, true);

  addEventListener("keydown", ({ key }) => key === "Escape" && (lab.dismiss(), explain({ target: {} })));
}
