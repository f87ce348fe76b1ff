// What the browser keeps: the visitor's token for all its tabs, and the page's state for this one.
{
  const KEY = "seq2seq-lab";

  // A frame may have its storage blocked; a window's name still lasts through a reload.
  const named = () => new URLSearchParams(window.name);
  const inName = {
    getItem: (key) => named().get(key),
    setItem: (key, value) => (window.name = new URLSearchParams({ ...Object.fromEntries(named()), [key]: value })),
  };

  function first(...kinds) {
    for (const kind of kinds) {
      try {
        window[kind].getItem(KEY);
        return window[kind];
      } catch {}
    }
    return inName;
  }

  const [forVisitor, forTab] = [first("localStorage", "sessionStorage"), first("sessionStorage")];

  lab.random = () =>
    Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join("");

  lab.token = () => {
    let token = forVisitor.getItem(KEY);
    if (!/^[0-9a-f]{32}$/.test(token)) forVisitor.setItem(KEY, (token = lab.random()));
    return token;
  };

  lab.forTab = forTab;
  lab.keep = (page) => forTab.setItem(`${KEY}-page-${lab.base}`, JSON.stringify(page));
  lab.recall = () => JSON.parse(forTab.getItem(`${KEY}-page-${lab.base}`) ?? "null");

  lab.effects.leave = () => {
    forVisitor.setItem(KEY, lab.random());
    lab.effects.restart();
  };
}
