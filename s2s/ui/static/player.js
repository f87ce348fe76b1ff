// Plays a stage, from the data that came with it: through training time, or through one answer.
{
  const MOMENT_MS = 170;
  const TOKEN_MS = 900;
  const NARROWEST = 270;
  const players = new WeakMap();
  let playWhenReady = false;

  class Player {
    forced = false;
    glides = [];

    constructor(stage) {
      this.stage = stage;
      let width;
      new ResizeObserver(() => width !== (width = stage.clientWidth) && width && this.draw()).observe(stage);
    }

    load() {
      if (this.loaded === (this.loaded = this.stage.dataset.show) && this.part(".networks").hasChildNodes()) return;
      const before = this.show?.key + this.epochs;
      this.show = JSON.parse(this.loaded);
      const epochs = this.show.films.flatMap((film) => film.moments.map((moment) => moment.epoch));
      this.epochs = [...new Set(epochs)].sort((a, b) => a - b);
      if (before !== this.show.key + this.epochs) {
        const distances = this.epochs.map((epoch) => Math.abs(epoch - this.show.restsAt));
        Object.assign(this, { at: distances.indexOf(Math.min(...distances)), written: null, playing: null });
      }
      this.draw();
      if (playWhenReady && this.epochs.length > 1) this.press("training");
    }

    part = (selector) => this.stage.querySelector(selector);
    momentOf = (film) => film.moments.findLast((each) => each.epoch <= this.epochs[this.at]) ?? film.moments[0];

    get tokens() {
      const passes = this.show.films.map(this.momentOf).map((moment) => (this.forced && moment.forced) || moment.free);
      return Math.max(...passes.map((pass) => pass.steps));
    }

    draw(travelling = false) {
      const [{ films }, networks] = [this.show, this.part(".networks")];
      if (!films.length || !networks.clientWidth) return;
      const fitting = Math.max(1, Math.min(films.length, Math.floor(networks.clientWidth / NARROWEST)));
      const across = Math.ceil(films.length / Math.ceil(films.length / fitting));
      const width = Math.floor(networks.clientWidth / across) - 14 * (across > 1);
      const how = { width, labelled: width > 480, forced: this.forced, written: this.written, travelling, epoch: this.epochs[this.at] };
      networks.style.setProperty("--across", across);
      lab.patch(networks, films.map((film) => lab.network(film, this.momentOf(film), how)));
      const [examples, box] = [films[0].examples[this.momentOf(films[0]).examples], this.part(".held-out")];
      if (films.length === 1 && (this.examples !== (this.examples = examples) || !box.hasChildNodes())) box.innerHTML = examples;
      this.drawControls();
      if (this.epochs.length > 1) this.moveCursor();
    }

    drawControls() {
      const epoch = this.epochs[this.at];
      this.part("output").textContent = epoch ? `Epoch ${Number(epoch.toPrecision(3))}` : "Untrained";
      Object.assign(this.part("[data-play=scrub]") ?? {}, { max: this.epochs.length - 1, value: this.at });
      for (const button of this.stage.querySelectorAll("button[data-play=training], button[data-play=answer]")) {
        button.ariaPressed = button.dataset.play === this.playing;
      }
      for (const button of this.stage.querySelectorAll("[data-feed]")) {
        button.ariaPressed = (button.dataset.feed === "forced") === this.forced;
      }
      for (const reading of this.epochs.length > 1 ? this.stage.querySelectorAll("[data-readings]") : []) {
        const text = JSON.parse(reading.dataset.readings).findLast(([x]) => x <= epoch + 1e-3)?.[1] ?? "–";
        if (reading.textContent !== text) reading.textContent = text;
      }
    }

    // The picture shows only moments that were recorded. The cursor glides on to the next.
    moveCursor() {
      const [epoch, next] = this.epochs.slice(this.at);
      for (const glide of this.glides.splice(0)) glide.cancel();
      for (const cursor of this.stage.querySelectorAll(".cursor")) {
        const [left, right, epochs] = cursor.dataset.axis.split(" ").map(Number);
        const place = (at) => ({ transform: `translateX(${100 * (left + ((right - left) * at) / epochs)}%)` });
        Object.assign(cursor.style, place(epoch));
        cursor.classList.toggle("fades", next !== undefined);
        if (this.playing === "training") this.glides.push(cursor.animate([place(epoch), place(next)], { duration: MOMENT_MS, fill: "forwards" }));
      }
    }

    scrub(at) {
      Object.assign(this, { at, playing: null, written: null });
      this.draw();
    }

    press(what) {
      playWhenReady = false;
      this.playing = what === "step" || this.playing === what ? null : what;
      if (what === "step") return this.writeOne();
      if (this.playing === "training") Object.assign(this, { at: this.at < this.epochs.length - 1 ? this.at : 0, written: null });
      if (this.playing === "answer") this.writeOne();
      else this.draw();
      this.wait();
    }

    wait() {
      clearTimeout(this.timer);
      const pace = this.playing === "training" ? MOMENT_MS : Math.min(TOKEN_MS, (10 * TOKEN_MS) / this.tokens);
      if (this.playing) this.timer = setTimeout(() => this.advance(), pace);
    }

    writeOne() {
      this.written = (this.written ?? Infinity) >= this.tokens ? 1 : this.written + 1;
      if (this.written === this.tokens) this.playing = null;
      this.draw(true);
    }

    advance() {
      if (!this.playing) return;
      this.wait();
      if (this.playing === "answer") return this.writeOne();
      if (++this.at === this.epochs.length - 1) this.playing = null;
      this.draw();
    }
  }

  lab.effects.play = () => (playWhenReady = true);

  lab.afterDrawing.push(() => {
    for (const stage of document.querySelectorAll(".stage")) {
      if (!players.has(stage)) players.set(stage, new Player(stage));
      players.get(stage).load();
    }
  });

  addEventListener("input", ({ target }) => {
    if (target.dataset?.play === "scrub") players.get(target.closest(".stage")).scrub(Number(target.value));
  });

  addEventListener("click", ({ target }) => {
    const button = target.closest(".stage button:is([data-play], [data-feed]):not([data-do])");
    const player = players.get(button?.closest(".stage"));
    if (button?.dataset.play) player.press(button.dataset.play);
    else if (button) Object.assign(player, { forced: button.dataset.feed === "forced" }).draw();
  });
}
