// Sends what the visitor does, in order and one request at a time, and shows the views that come back.
window.lab = { effects: {}, afterDrawing: [], base: "lab", headers: {} };
{
  const RETRY_SECONDS = 2, PATIENCE_SECONDS = 30;
  const regions = new Map();
  const views = {};
  let saved, sending = [], running = false, timer, everything = true, waiting = [], why = "";

  lab.mount = (id, element, props, watch) => {
    regions.set(id, { element, props });
    watch("value", () => show([id])); // Gradio puts the first value back once, as it finishes loading
    show([id]);
  };

  // `value` may be a file, which is uploaded when its turn comes. `delay` lets typing finish first.
  lab.send = (name, value = null, { replaces = false, upload = "", delay = 0 } = {}) => {
    const last = saved.queue.at(-1);
    if (replaces && last?.name === name && !sending.includes(last)) saved.queue.pop();
    saved.queue.push({ number: ++saved.count, name, value, upload });
    keep();
    exchangeIn(delay);
  };

  lab.unanswered = (name) => saved.queue.some((event) => event.name === name);
  lab.state = () => saved.state;
  lab.request = (address, options = {}) =>
    fetch(address, { ...options, headers: { "X-Visitor": lab.token(), ...lab.headers } });

  lab.start = () => {
    const how = performance.getEntriesByType("navigation")[0]?.type;
    saved = lab.recall() ?? { state: {}, queue: [], count: 0 };
    // Only a reload is the same page: a duplicated tab has a copy of the state, and runs of its own.
    if (how !== "reload" || !saved.page) Object.assign(saved, { page: lab.random(), queue: [] });
    const followed = saved.query !== location.search || (how === "navigate" && location.search);
    saved.query = location.search;
    lab.send(followed ? "open" : "reopen", location.search);
    document.addEventListener("visibilitychange", () => exchangeIn(0));
    addEventListener("focus", () => exchangeIn(0));
  };

  lab.effects.restart = () => {
    Object.assign(saved, { page: lab.random(), state: { tab: saved.state.tab }, queue: [] });
    for (const id in views) views[id] = ""; // the other tabs still hold the last visitor's runs
    show(Object.keys(views));
    everything = true;
    lab.send("reopen");
  };

  const keep = () => lab.keep({ ...saved, queue: saved.queue.filter((event) => !event.upload) });

  function exchangeIn(seconds) {
    clearTimeout(timer);
    document.body.toggleAttribute("data-sending", saved.queue.length > 0);
    document.body.toggleAttribute("data-idle", seconds === null); // nothing changes until the visitor acts
    if (seconds) timer = setTimeout(exchange, 1000 * seconds);
    else if (seconds === 0) exchange();
  }

  async function exchange() {
    if (running) return;
    running = true;
    let reply;
    try {
      reply = await ask();
    } catch {
      everything = true;
    }
    running = false;
    document.body.toggleAttribute("data-offline", !reply);
    if (!reply) return exchangeIn(RETRY_SECONDS);
    saved.queue = saved.queue.filter((event) => !sending.includes(event));
    [saved.state, sending, waiting, why] = [reply.state, [], reply.waiting, reply.why];
    keep();
    Object.assign(views, reply.views);
    document.body.toggleAttribute("data-acting", reply.acting);
    show(Object.keys(reply.views));
    for (const [name, value] of reply.effects) lab.effects[name](value);
    exchangeIn(saved.queue.length || (everything && !document.hidden) ? 0 : (reply.rest ?? reply.listen));
  }

  async function ask() {
    sending = [...saved.queue];
    const events = []; // a file stays in the queue until it is answered, so it outlasts a lab that is away
    for (const { number, name, value, upload } of sending) {
      events.push([number, name, upload ? await lab.upload(value, upload) : value]);
    }
    const message = { page: saved.page, state: saved.state, events, everything, hidden: document.hidden };
    const signal = AbortSignal.timeout(1000 * PATIENCE_SECONDS); // a network that has changed never answers
    const response = await lab.request(`${lab.base}/page`, { method: "POST", body: JSON.stringify(message), signal });
    if (response.status === 403 && lab.lockedOut) {
      everything = false;
      lab.lockedOut((await response.json()).detail);
      return { state: {}, views: {}, waiting: [], effects: [] };
    }
    if ([413, 422].includes(response.status)) {
      lab.notify((await response.json()).detail);
      return { state: saved.state, views: {}, waiting: [], effects: [], rest: RETRY_SECONDS };
    }
    if (!response.ok) throw new Error(response.statusText);
    everything &&= message.hidden;
    return response.json();
  }

  async function show(changed) {
    for (const id of changed) if (regions.has(id)) regions.get(id).props.value = views[id] ?? "";
    for (const [id, { element }] of regions) {
      element.ariaBusy = waiting.includes(id) || null;
      element.dataset.why = why;
    }
    await Promise.resolve(); // Gradio has then brought each view's elements up to date
    for (const drawn of lab.afterDrawing) drawn();
  }
}
