// The teacher's page: its key, which this tab alone keeps and the address bar never shows, and its size.
if (location.pathname.endsWith("/teacher")) {
  const KEY = "seq2seq-lab-teacher", [WIDTH, HEIGHT] = [1280, 720];
  const root = document.documentElement;
  let why = "";

  function keep(key) {
    lab.forTab.setItem(KEY, key);
    lab.headers["X-Teacher-Key"] = encodeURIComponent(key);
  }

  function takeFromAddress() {
    const key = new URLSearchParams(location.hash.slice(1)).get("key");
    if (key) history.replaceState(history.state, "", location.pathname + location.search);
    keep(key ?? lab.forTab.getItem(KEY) ?? "");
    return key;
  }

  function startAgain(key) {
    keep(key);
    lab.keep(null);
    location.reload();
  }

  lab.base = "lab/teacher";
  root.dataset.teacher = "";
  takeFromAddress();
  queueMicrotask(() => lab.send("join.found_at", new URL(".", location).href));

  lab.lockedOut = (reason) => ([root.dataset.teacher, why] = ["locked", reason]);
  lab.afterDrawing.push(() => document.querySelector(".lock [role=alert]")?.replaceChildren(why));
  addEventListener("hashchange", () => takeFromAddress() && location.reload());
  addEventListener("click", ({ target }) => target.closest("[data-lock]") && startAgain(""));
  addEventListener("submit", (event) => {
    event.preventDefault();
    startAgain(event.target.querySelector("input").value);
  });

  const fit = () => root.style.setProperty("--projected", Math.max(1, Math.min(innerWidth / WIDTH, innerHeight / HEIGHT)));
  addEventListener("resize", fit);
  fit();
}
