// Trade the password for a key, then fetch the lab's page with it and put that page in place of this one.
// The address never changes, so a link keeps its query and holds nothing that opens the lab.
(() => {
  const NAME = "seq2seq-lab-key";
  const [form, input, button, message] = ["form", "input", "button", "[role=alert]"].map((each) =>
    document.querySelector(each),
  );

  // A frame with no storage may still get a partitioned cookie. Its history lasts through its own reload.
  function keep(key) {
    try {
      localStorage.setItem(NAME, key);
    } catch {
      history.replaceState({ ...history.state, [NAME]: key }, "");
      attempt(() => (document.cookie = `${NAME}=${key}; Secure; SameSite=None; Partitioned`));
    }
  }

  function kept() {
    const cookie = () => document.cookie.match(`${NAME}=(\\w+)`)[1];
    return attempt(() => localStorage.getItem(NAME)) ?? attempt(cookie) ?? history.state?.[NAME];
  }

  function attempt(action) {
    try {
      return action();
    } catch {}
  }

  // Gradio's own requests take no headers from the page, so every request to this server is given the key.
  function sendWithEveryRequest(key) {
    const plain = window.fetch;
    window.fetch = async (resource, options) => {
      if (new URL(resource.url ?? resource, location.href).origin !== location.origin) {
        return plain(resource, options);
      }
      const headers = new Headers(options?.headers ?? resource.headers);
      headers.set("X-Lab-Key", key);
      const reply = await plain(resource, { ...options, headers });
      if (reply.status === 401) location.reload(); // the server has restarted with another password
      return reply;
    };
  }

  async function enter(key) {
    const reply = await fetch(location.href, { headers: { "X-Lab-Key": key }, cache: "no-store" });
    if (!reply.ok) return false;
    const page = await reply.text();
    keep(key);
    sendWithEveryRequest(key);
    document.open();
    document.write(page);
    document.close();
    return true;
  }

  async function signIn(password) {
    const credentials = btoa(String.fromCharCode(...new TextEncoder().encode(`:${password}`)));
    const options = { method: "POST", headers: { "X-Lab-Password": `Basic ${credentials}` } };
    const { key, detail } = await (await fetch("lab/sign-in", options)).json();
    if (key && !(await enter(key))) throw new Error("The page did not come.");
    return detail ?? "";
  }

  function ask(why) {
    message.textContent = why;
    form.hidden = button.disabled = false;
    input.focus();
    input.select();
  }

  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    button.disabled = true;
    message.textContent = "";
    ask(await signIn(input.value).catch(() => "The lab did not answer: try again."));
  });

  document.body.className = new URLSearchParams(location.search).get("__theme") ?? ""; // as a Space sets it
  const key = kept();
  (key ? enter(key) : Promise.reject()).catch(() => false).then((entered) => entered || ask(""));
})();
