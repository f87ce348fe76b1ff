// Files in and out, and the clipboard.
{
  lab.upload = async (content, kind) => {
    try {
      const reply = await lab.request(`lab/upload/${kind}`, { method: "POST", body: content });
      return { name: content.name, ...(await reply.json()) };
    } catch {
      return { error: "The upload did not finish: try it again." };
    }
  };

  lab.effects.download = async ([address, name]) => {
    const reply = await lab.request(address);
    if (!reply.ok) return lab.notify(await reply.text());
    const href = URL.createObjectURL(await reply.blob());
    Object.assign(document.createElement("a"), { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  };

  // A table goes to the server as it reads on screen, and comes back as a file that is safe to open.
  addEventListener("click", ({ target }) => {
    const rows = target.closest(".view .save-table")?.parentElement.querySelector("table").rows;
    const text = (cell) => cell.querySelector("[data-text]")?.dataset.text ?? cell.textContent.trim();
    if (rows) lab.send("table", Array.from(rows, (row) => Array.from(row.cells, text)));
  });

  // Only a secure page has `navigator.clipboard`, and a classroom's is plain HTTP.
  lab.effects.copy = async (query) => {
    const box = document.querySelector("#notice input");
    box.value = location.origin + location.pathname + query;
    box.select();
    const copied = await navigator.clipboard?.writeText(box.value).then(() => true, () => false);
    if (copied || document.execCommand("copy")) document.querySelector("#notice b").textContent = "Link copied.";
  };
}
