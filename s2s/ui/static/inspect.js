// Picking a cell of a heat map, and copying code.
addEventListener("click", ({ target, clientX, clientY }) => {
  if (target.matches?.(".view [data-pick]")) {
    const { left, top, width, height } = target.getBoundingClientRect();
    const along = [(clientY - top) / height, (clientX - left) / width];
    JSON.parse(target.dataset.pick).forEach(([event, count], axis) =>
      lab.send(event, String(Math.min(count, Math.floor(along[axis] * count) + 1))),
    );
  } else if (target.matches?.(".view [data-copy]")) {
    getSelection().selectAllChildren(target.closest("section").querySelector("pre"));
    document.execCommand("copy"); // unlike the clipboard's own API, it works on a classroom's plain http
  }
});
