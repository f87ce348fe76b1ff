// Describes elements, and changes what is on the page to match. Laying out SVG text is slow, so a picture
// that is drawn many times a second keeps whatever has not changed.
{
  const SPACES = { figure: "http://www.w3.org/1999/xhtml", figcaption: "http://www.w3.org/1999/xhtml" };
  const described = new WeakMap();

  // What is inside is text, or other descriptions in any nesting of arrays. Empty places are left out.
  lab.element = (name, attributes, inside = []) => ({
    name,
    attributes,
    inside: typeof inside === "string" ? inside : [inside].flat(Infinity).filter(Boolean),
  });

  lab.patch = (parent, wanted) => {
    let node = parent.firstChild;
    for (const each of wanted) {
      if (described.get(node)?.name !== each.name) {
        const made = document.createElementNS(SPACES[each.name] ?? "http://www.w3.org/2000/svg", each.name);
        node ? node.replaceWith(made) : parent.append(made);
        node = made;
      }
      update(node, described.get(node) ?? { attributes: {} }, each);
      node = node.nextSibling;
    }
    while (node) {
      const spare = node;
      node = node.nextSibling;
      spare.remove();
    }
  };

  function update(node, before, now) {
    for (const key in before.attributes) if (!(key in now.attributes)) node.removeAttribute(key);
    for (const key in now.attributes) {
      const value = now.attributes[key];
      if (value !== before.attributes[key]) node.setAttribute(key, typeof value === "number" ? Math.round(100 * value) / 100 : value);
    }
    if (typeof now.inside !== "string") lab.patch(node, now.inside);
    else if (now.inside !== before.inside) node.textContent = now.inside;
    described.set(node, now);
  }
}
