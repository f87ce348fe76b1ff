// Draws one model at one moment, as SVG. Data flows down: input, encoder, hand-over, decoder, probabilities.
{
  const ROOMY = 30; // a column narrower than this loses its arrows and figures
  const LEGIBLE = 11; // and one narrower than this, its token
  const SHADES = 8;
  const MOST_LINES = 8;

  const el = lab.element;
  const text = (x, y, words, kind = "") => el("text", { x, y, class: kind }, words);
  const percent = (share) => (share > 0.995 ? ">99%" : share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`);
  const arrow = (d) => el("path", { class: "flow", d });
  const [right, left, down] = ["m-4-3l4 3l-4 3", "m4-3l-4 3l4 3", "m-3-4l3 4l3-4"];

  function rows(packed, Kind, count, step) {
    const values = new Kind(Uint8Array.from(atob(packed), (c) => c.charCodeAt(0)).buffer);
    const width = values.length / count;
    const row = (_, n) => Array.from(values.subarray(n * width, (n + 1) * width), (value) => value * step);
    return width ? Array.from({ length: count }, row) : null;
  }

  // Cells of one shade share a path, so a picture has few elements however long its input is. Shade
  // follows the square root, or an untrained model's small states would not show.
  function heat(strips, x, width, top, height) {
    const paths = Array(2 * SHADES + 1).fill("");
    strips.forEach((values, n) => {
      const [start, across] = [`M${x(n).toFixed(1)} `, `.5h${width.toFixed(1)}`];
      values.forEach((value, u) => {
        paths[SHADES + Math.round(SHADES * Math.sign(value) * Math.sqrt(Math.min(1, Math.abs(value))))] += start + u + across;
      });
    });
    const path = (d, n) => n !== SHADES && el("path", { class: n > SHADES ? "plus" : "minus", "stroke-opacity": Math.abs(n / SHADES - 1), d });
    return el("g", { transform: `translate(0 ${top}) scale(1 ${height / (strips[0]?.length ?? 1)})` }, paths.map(path));
  }

  function columns(count, from, to) {
    const pitch = Math.min(112, (to - from) / count);
    const box = pitch < ROOMY ? pitch - Math.min(2, pitch / 5) : Math.min(56, pitch - 12);
    return { count, pitch, box, x: (n) => (from + to + pitch * (2 * n + 1 - count)) / 2 };
  }

  function chip(at, n, y, label, kind = "") {
    const size = Math.min(kind.includes("fed") ? 15 : 19, (1.55 * (at.pitch - 3)) / Math.max(1, [...label].length));
    const width = at.pitch < ROOMY ? at.box : Math.min(at.pitch - 2, Math.max(26, 0.62 * size * label.length + 8));
    const frame = el("rect", { x: at.x(n) - width / 2, y: y - 12, width, height: 24, rx: Math.min(5, width / 4) });
    // A word that does not fit its column stands upright in it.
    const turned = size < 9 && label.length > 1;
    const place = turned ? `translate(${at.x(n) + 3} ${y}) rotate(-90)` : `translate(${at.x(n)} ${y + size * 0.35})`;
    const words = turned ? label.replace(/^<(.*)>$/, "$1").slice(0, 5) : label;
    const letters = at.pitch < LEGIBLE ? "" : el("text", { transform: place, "font-size": turned ? 9 : size }, words);
    return el("g", { class: `token ${kind}` }, [frame, letters]);
  }

  function layer(at, states, [top, height], kind, model, shown = at.count) {
    const inset = at.pitch < ROOMY ? 0 : 4;
    const frames = [];
    for (let n = 0; n < at.count && inset; n++) {
      const [x, y, gap] = [at.x(n) + at.box / 2, top + height / 2, at.pitch - at.box - 3];
      frames.push(el("rect", { class: `${kind} ${n < shown ? "" : "later"}`, x: x - at.box, y: top, width: at.box, height, rx: 6 }));
      if (n === at.count - 1 || !model.recurrent) continue;
      const both = kind === "encoder" && model.twoWay;
      frames.push(arrow(`M${x + 1} ${y - 6 * both}h${gap}${right}` + (both ? `M${x + gap + 2} ${y + 6}h-${gap}${left}` : "")));
    }
    if (!inset) frames.push(el("rect", { class: kind, x: at.x(0) - at.pitch / 2, y: top, width: at.pitch * at.count, height }));
    return el("g", {}, [frames, heat(states?.slice(0, shown) ?? [], (n) => at.x(n) - at.box / 2 + inset, at.box - 2 * inset, top + inset, height - 2 * inset)]);
  }

  function handOver(film, moment, from, to, top, bottom) {
    const [context] = rows(moment.context, Int8Array, 1, film.steps.state);
    const [middle, y] = [(from.x(0) + from.x(from.count - 1)) / 2, (top + bottom) / 2 - (bottom - top < 56 ? 8 : 0)];
    const half = Math.min(72, Math.max(24, (from.x(from.count - 1) - middle) * 0.6));
    const wide = (2 * half) / context.length;
    const [last, first] = [Math.max(from.x(from.count - 1), middle + half + 14), Math.min(to.x(0), middle - half - 14)];
    const fedEachStep = film.model.feed === "context";
    const fan = Array.from({ length: to.count }, (_, n) => `M${middle} ${y + 13}L${to.x(n)} ${bottom - 1}`).join("");
    return [
      arrow(`M${from.x(from.count - 1)} ${top}Q${last} ${y} ${middle + half + 5} ${y}${left}`),
      arrow(fedEachStep ? fan : `M${middle - half - 4} ${y}Q${first} ${y} ${to.x(0)} ${bottom - 1}${down}`),
      el("rect", { class: "context", x: middle - half - 4, y: y - 13, width: 2 * half + 8, height: 26, rx: 6 }),
      heat(context.map((value) => [value]), (n) => middle - half + n * wide, wide, y - 9, 18),
      text(middle, bottom - top < 56 ? y + 26 : y - 17, `${moment.context_size} numbers`, "aside"),
    ];
  }

  function looks(weights, from, x, top, bottom) {
    const strongest = [...weights.entries()].sort((a, b) => b[1] - a[1]).slice(0, MOST_LINES).sort(([a], [b]) => a - b);
    const line = ([n, weight]) => {
      const source = from.x(n);
      const d = `M${source} ${top}L${x} ${bottom}`;
      const glow = el("rect", { x: source - from.box / 2 - 2, y: 0, width: from.box + 4, height: top + 1, rx: 6, opacity: 0.1 + 0.5 * weight });
      const figure = from.pitch < ROOMY ? "" : text(source, top + 14, percent(weight));
      const width = 0.8 + weight * Math.min(3.5, from.pitch / 8);
      const look = { class: "look", d, "stroke-opacity": 0.12 + 0.88 * weight, "stroke-width": width, "data-from": n, "data-weight": weight };
      return [el("path", look), el("g", { class: "lit" }, [glow, figure])];
    };
    return el("g", {}, strongest.filter(([, weight]) => weight >= Math.min(0.03, 0.5 / weights.length)).map(line));
  }

  // The same weights as a map, a row for each output. An alignment shows in it as a line.
  function map(attention, shown, [x, y, side]) {
    const wide = side / attention[0].length;
    const strips = attention[0].map((_, s) => attention.map((weights, t) => (t < shown ? weights[s] ** 2 : 0)));
    return el("g", { class: "map" }, [el("rect", { class: "well", x, y, width: side, height: side }), heat(strips, (n) => x + n * wide, wide, y, side)]);
  }

  // A small vocabulary gives each symbol a row of its own, and a large one shows the likeliest few.
  function bars(film, at, n, symbols, shares, [top, height]) {
    const whole = symbols.length === film.symbols;
    const tall = height / symbols.length;
    const [x, full] = [at.x(n) - at.box / 2, at.box];
    const bar = (symbol, rank) => {
      const y = top + tall * (whole ? symbol : rank);
      const kind = rank ? "bar" : "bar best";
      const drawn = el("rect", { class: kind, x, y: y + 0.5, width: Math.round(2 * full * shares[rank]) / 2, height: tall - 1, "data-symbol": `${symbol}`, "data-share": shares[rank].toFixed(4) });
      return [drawn, whole || at.pitch < 20 ? "" : text(x + 2, y + tall / 2 + 4, film.tokens[symbol][1].slice(0, Math.ceil(full / 8)), "candidate")];
    };
    return [el("rect", { class: "well", x, y: top, width: full, height }), whole ? symbols.map((_, symbol) => bar(symbol, symbols.indexOf(symbol))) : symbols.map(bar)];
  }

  // Jamo and accents are shown joined to what came before them, as a keyboard does.
  function spelled(film, ids) {
    let letter = "";
    return ids.map((id) => {
      const [raw, label] = film.tokens[id];
      const joined = letter && (letter + raw).normalize();
      letter = [...joined].length === 1 ? joined : raw;
      return letter === raw ? label : letter;
    });
  }

  // `written` is how many output tokens are shown, and `travelling` sends the last but one on to be fed.
  lab.network = (film, moment, { width, labelled, forced, written, travelling, epoch }) => {
    const { model, steps } = film;
    const pass = (forced && moment.forced) || moment.free;
    const [symbols, shares] = [rows(pass.symbols, Uint16Array, pass.steps, 1), rows(pass.shares, Uint16Array, pass.steps, steps.share)];
    const attention = rows(pass.attention, Uint8Array, pass.steps, 1 / 255);
    const [chosen, shown] = [symbols.map(([best], n) => (model.readsAlong && film.truth[n]) || best), Math.min(written ?? pass.steps, pass.steps)];
    const [gutter, readsTokens] = [labelled ? 104 : 14, ["truth", "own"].includes(model.feed)];
    const [from, to] = [columns(film.source.length, gutter, width), columns(pass.steps, gutter, width)];
    const decodes = model.link !== "position";
    const [strip, gap] = labelled ? (attention ? [40, 96] : [52, 70]) : [30, 66];
    const foot = labelled ? 352 : 300;
    const encoder = [29, decodes ? strip : 2.4 * strip];
    const [under, fedAt] = [encoder[0] + encoder[1], model.readsAlong ? 13 : encoder[0] + encoder[1] + gap];
    const decoder = [fedAt + 15, model.readsAlong ? 2.4 * strip : strip];
    const oddsAt = (decodes ? decoder[0] + decoder[1] : under) + 6;
    const [odds, outputAt] = [[oddsAt, foot - 46 - oddsAt], foot - 29];
    const fed = spelled(film, [film.start, ...(forced && film.truth.length ? film.truth : chosen)]);
    const outputs = spelled(film, chosen);

    const step = (best, n) => {
      if (n >= shown) return chip(to, n, outputAt, "?", "later");
      const verdict = model.readsAlong || !film.truth.length ? "" : best === film.truth[n] ? "right" : "wrong";
      const top = symbols[n].slice(0, 3).map((symbol, rank) => `${film.tokens[symbol][1]}  ${percent(shares[n][rank])}`);
      const truth = verdict === "wrong" && n < film.truth.length ? `, not ${film.tokens[film.truth[n]][1]}` : "";
      const about = [`Step ${n + 1}: ${outputs[n]}${truth}`, ...top].join("\n");
      const moving = travelling && n === shown - 1;
      const origin = `--dx:${-to.pitch}px;--dy:${outputAt - fedAt}px`;
      const given = readsTokens ? fed[n] : { zero: "0", context: "context" }[model.feed];
      const arrives = moving && n && readsTokens && !forced ? { class: "travelling", style: origin } : {};
      const parts = [
        el("rect", { class: "reach", x: to.x(n) - to.pitch / 2, y: decodes ? fedAt - 14 : 0, width: to.pitch, height: foot - (decodes ? fedAt - 14 : 0) }),
        attention ? looks(attention[n], from, to.x(n), under, fedAt - 12) : "",
        decodes ? el("g", arrives, chip(to, n, fedAt, given, forced && n && readsTokens ? "fed supplied" : "fed")) : "",
        el("g", { class: moving ? "new" : "" }, [
          bars(film, to, n, symbols[n], shares[n], odds),
          chip(to, n, outputAt, outputs[n], `output ${verdict}`),
          text(to.x(n), foot - 3, (verdict === "wrong" ? "✗" : "") + (to.pitch < 44 ? "" : ` ${percent(shares[n][Math.max(0, symbols[n].indexOf(best))])}`), `aside ${verdict}`),
        ]),
      ];
      return el("g", { class: "step", tabindex: "0", role: "img", "aria-label": about, "data-tip": about }, parts);
    };

    const states = "Each stripe is one unit of the top layer, for a sample of them: blue above zero, orange below.";
    const between = attention
      ? [under + 11, "Attention", "How much each output looks at each input. Point at a step to see its own." + (model.decoderOnly ? " The rest goes to the output so far." : "")]
      : [(under + fedAt) / 2 - 2, moment.context ? "Handed over" : "", "All that the decoder is told about the input."];
    const decoding = [
      between,
      [fedAt + 4, forced && readsTokens ? "Fed the truth" : "Fed", "What each step of the decoder is given to read."],
      [decoder[0] + strip / 2 + 4, model.decoderOnly ? "Same layers" : "Decoder", states],
    ];
    const reading = [
      [17, "Input", "The source, a token at a time."],
      [encoder[0] + encoder[1] / 2 + 2, model.decoderOnly ? "Layers" : decodes ? "Encoder" : "Reader", states],
      ...(decodes ? decoding : []),
    ];
    const alone = [[17, "Fed", "The line so far."], [decoder[0] + decoder[1] / 2 + 4, "State", states]];
    const last = model.readsAlong ? ["Next token", "What came next, and the probability that the model gave it."] : ["Output", "The likeliest token at each step."];
    const names = [
      ...(model.readsAlong ? alone : reading),
      [odds[0] + odds[1] / 2 + 4, "Probability", "How likely the model finds each token at this step."],
      [outputAt + 4, pass.steps === steps.most ? `First ${steps.most} out` : last[0], last[1]],
    ];
    const whole = symbols[0].length === film.symbols;
    const rowName = (symbol) => text(to.x(0) - to.box / 2 - 3, odds[0] + ((symbol + 0.5) * odds[1]) / film.symbols + 3, film.tokens[symbol][1].replace(/^<(.*)>$/, "$1"), "symbol");
    const parts = [
      labelled ? names.map(([y, name, tip]) => el("text", { y, class: "name", "data-tip": tip }, name)) : "",
      labelled && attention ? map(attention, shown, [0, under + 17, gap - 28]) : "",
      whole ? symbols[0].map((_, symbol) => rowName(symbol)) : "",
      model.readsAlong ? "" : film.source.map((label, n) => chip(from, n, 13, label, "source")),
      model.readsAlong ? "" : layer(from, rows(moment.encoder, Int8Array, from.count, steps.state), encoder, "encoder", model),
      decodes && !attention && moment.context ? handOver(film, moment, from, to, under, fedAt - 12) : "",
      decodes ? layer(to, rows(pass.states, Int8Array, to.count, steps.state), decoder, "decoder", model, shown) : "",
      chosen.map(step),
    ];
    const picture = el("svg", { viewBox: `0 0 ${width} ${foot}`, role: "group", "aria-label": `The network on ${moment.source}` }, parts);
    const behind = Math.abs(moment.epoch - epoch) > 0.01 ? ` (epoch ${Number(moment.epoch.toPrecision(3))})` : "";
    return el("figure", { class: "network" }, [film.name && el("figcaption", {}, film.name + behind), picture]);
  };
}
