// Turns what is done to a control into an event, and gives each control the value that the server drew.
{
  const PASTE_SECONDS = 0.4;
  let typingIn, dragging;

  const isText = (control) => control.type === "text" || control.type === "textarea";
  const on = (kind, selector, handle) =>
    addEventListener(kind, (event) => {
      const found = event.target.closest?.(`.view ${selector}`);
      if (found) handle(found, event);
    });

  on("input", "[name]", (control) => {
    const { name, type, value, dataset } = control;
    if (isText(control)) typingIn = control;
    if (type === "textarea" && dataset.upload) {
      lab.send(name, new Blob([value]), { replaces: true, upload: dataset.upload, delay: PASTE_SECONDS });
    } else if (type === "range" || "live" in dataset) {
      if (type === "range") control.parentElement.querySelector("[type=text]").value = value;
      lab.send(name, value, { replaces: true });
    }
  });

  on("change", "[name]", (control) => {
    const { name, type, value, dataset } = control;
    if (type === "file") {
      if (control.files[0]) lab.send(name, control.files[0], { upload: dataset.upload });
      control.value = ""; // so that choosing the same file again counts
    } else if (!["textarea", "range"].includes(type) && !("live" in dataset)) {
      typingIn = null;
      lab.send(name, type === "checkbox" ? control.checked : value);
    }
  });

  on("keydown", "[data-enter]", (box, event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    box.blur();
    lab.send(box.dataset.enter);
  });

  on("click", "[data-do]", ({ dataset }) => {
    lab.dismiss();
    lab.send(dataset.do, JSON.parse(dataset.with ?? "null"));
  });

  // The second click of a double click would land on whatever the first has turned the button into.
  addEventListener(
    "click",
    (event) => event.detail > 1 && event.target.closest("button") && event.stopImmediatePropagation(),
    true,
  );

  on("pointerdown", "[type=range]", (track) => (dragging = track));
  for (const kind of ["pointerup", "pointercancel"]) addEventListener(kind, () => dragging && fill((dragging = null)));
  on("focusout", "[name]", () => fill((typingIn = null)));

  // A control keeps what the visitor did to it until the server has drawn the result of just that.
  function fill() {
    for (const control of document.querySelectorAll(".view [data-value]")) {
      const { value } = control.dataset;
      const held = control === typingIn || control === dragging;
      if (held || lab.unanswered(control.name) || control.closest("[aria-busy=true]")) continue;
      if (control.type === "checkbox") control.checked = value === "true";
      else if (control.type === "radio") control.checked = value === control.value;
      else if (control.value !== value) {
        const selected = control === document.activeElement && control.selectionEnd > control.selectionStart;
        control.value = value;
        if (selected) control.select(); // or what is typed next would be added to it
      }
    }
  }
  lab.afterDrawing.push(fill);
}
