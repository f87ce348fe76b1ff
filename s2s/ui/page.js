// The little that only the browser can do: keep the visitor's token, move files, and fill in a form.
window.lab = (() => {
  const KEY = "seq2seq-lab";
  let known;

  // A frame may have its storage blocked; a window's name still lasts through a reload.
  const places = [
    () => localStorage,
    () => sessionStorage,
    () => ({
      getItem: () => window.name.split(`${KEY}:`)[1],
      setItem: (_, value) => (window.name = `${KEY}:${value}`),
    }),
  ];

  function token() {
    const bytes = () => crypto.getRandomValues(new Uint8Array(16));
    const fresh = () => Array.from(bytes(), (byte) => byte.toString(16).padStart(2, "0")).join("");
    for (const place of known ? [] : places) {
      try {
        const kept = place().getItem(KEY);
        const value = /^[0-9a-f]{32}$/.test(kept) ? kept : fresh();
        place().setItem(KEY, value);
        return (known = value);
      } catch {}
    }
    return known;
  }

  async function upload(content, name, kind = "pairs") {
    try {
      const options = { method: "POST", body: content, headers: { "X-Visitor": token() } };
      const reply = await (await fetch(`lab/upload/${kind}`, options)).json();
      return JSON.stringify({ name, ...reply });
    } catch {
      return JSON.stringify({ name, error: "The upload did not finish: try it again." });
    }
  }

  async function uploadChosen(id) {
    const input = document.getElementById(id);
    const [file] = input.files;
    const reply = await upload(file, file?.name, id);
    input.value = ""; // so that choosing the same file again counts
    return reply;
  }

  function download(address) {
    if (address) Object.assign(document.createElement("a"), { href: address, download: "" }).click();
    return "";
  }

  function copy() {
    const box = document.querySelector("#link input");
    box?.select();
    if (box) navigator.clipboard?.writeText(box.value).catch(() => document.execCommand("copy")) ?? document.execCommand("copy");
  }

  // A control that the visitor has moved since the server was asked keeps the visitor's value.
  function fill(names, proposal, memory, ...values) {
    const { shown, sent, era, hidden, longest } = JSON.parse(proposal || "{}");
    if (!shown || (sent && era != JSON.parse(memory || "{}").era)) {
      return [memory, ...names.map(() => ({ __type__: "update" }))];
    }
    const updates = names.map((name, n) => ({
      __type__: "update",
      visible: !hidden.includes(name),
      ...(name.endsWith("length") && longest ? { maximum: longest } : {}),
      ...((sent && values[n] !== sent[name]) || values[n] === shown[name] ? {} : { value: shown[name] }),
    }));
    return [proposal, ...updates];
  }

  // Gradio makes each radio button a group of its own, so the arrow keys do not move between them.
  addEventListener("keydown", (event) => {
    const move = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }[event.key];
    if (!move || event.target.type !== "radio") return;
    const group = [...event.target.closest("fieldset").querySelectorAll("input")];
    const next = group.at((group.indexOf(event.target) + move) % group.length);
    event.preventDefault();
    next.focus();
    next.click();
  });

  const openTab = () => [...document.querySelectorAll(".lab-tab")].find((each) => each.offsetParent);
  const tab = () => openTab()?.id ?? "";

  // On a phone the results lie below the controls, so bring the button to the top, with them under it.
  function showResults() {
    const controls = openTab().querySelector(".controls");
    if (controls.nextElementSibling.offsetTop > controls.offsetTop + 100) {
      controls.querySelector("button.primary").scrollIntoView({ behavior: "smooth" });
    }
  }

  return { token, upload, uploadChosen, download, copy, fill, tab, showResults, opened: "" };
})();
