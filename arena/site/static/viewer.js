// Plays a list of scenes, which may still be growing, at a pace that a person can follow.
import { byId, element, fill, sprite } from "./draw.js";
import { drawLedger, showLatestBid } from "./ledger.js";
import { Table } from "./table.js";

const HOLD_MS = { deal: 1400, liar: 1400, exact: 1400, fault: 2000, leave: 1800, reveal: 3200, end: 5000 };
const MOVE_MS = 1200;
const LONGEST_SHOWING_MS = 9000;

/** Fires "change" whenever the picture does, and "finish" when the last scene has had its time. */
export class Viewer extends EventTarget {
  scenes = [];
  position = 0;
  playing = false;
  #playbill;
  #table;
  #timer;
  /** The scene on show has had its time, and the next has not arrived. */
  #starved = true;
  /** Whatever has the focus got it from a click, and not from Tab. */
  #clicked = false;

  constructor() {
    super();
    const actions = {
      "previous-round": () => this.goTo(this.#roundStart(Math.max(this.position - 1, 0))),
      back: () => this.goTo(this.position - 1),
      play: () => this.play(!this.playing),
      forward: () => this.goTo(this.position + 1),
      "next-round": () => this.goTo(this.#nextRound()),
      fullscreen: () => (document.fullscreenElement ? document.exitFullscreen() : byId("viewer").requestFullscreen()),
    };
    for (const [id, action] of Object.entries(actions)) byId(id).addEventListener("click", action);
    byId("fullscreen").hidden = !document.fullscreenEnabled;
    byId("scrub").addEventListener("input", (event) => this.goTo(event.target.valueAsNumber));
    byId("view").addEventListener("change", () => this.#draw());
    byId("solver").addEventListener("change", () => this.#draw());
    byId("speed").addEventListener("change", () => this.#wait());
    addEventListener("keydown", (event) => this.#press(event));
    addEventListener("pointerdown", () => (this.#clicked = true));
    new ResizeObserver(showLatestBid).observe(byId("ledger"));
  }

  get view() {
    return byId("view").value || "closed";
  }

  load({ playbill, favoured, scenes }) {
    clearTimeout(this.#timer);
    this.#playbill = playbill;
    this.#table = new Table(byId("table"), playbill, favoured);
    this.scenes = scenes;
    byId("solver").parentElement.hidden = !scenes.some((scene) => scene.solver);
    this.position = 0;
    this.#starved = true;
  }

  /** An empty table. */
  clear(caption) {
    this.scenes = [];
    this.play(false);
    const idle = element("div", "centre idle", sprite("cup", "cup"), element("p", "round", "The table is set"));
    fill(byId("table"), element("div", "felt", idle));
    for (const id of ["ledger", "ledger-note"]) fill(byId(id));
    fill(byId("ledger-title"), "The bidding");
    fill(byId("caption"), caption);
    byId("scrub").max = 0;
  }

  add(scene) {
    byId("scrub").max = this.scenes.push(scene) - 1;
    if (this.scenes.length === 1) this.show(0);
    else if (this.playing && this.#starved) this.show(this.position + 1);
  }

  play(playing) {
    this.playing = playing;
    byId("play").ariaLabel = playing ? "Pause" : "Play";
    byId("viewer").classList.toggle("playing", playing);
    byId("caption").ariaLive = playing ? "off" : "polite";
    this.show(playing && this.scenes[this.position]?.type === "end" ? 0 : this.position);
  }

  goTo(position) {
    this.position = position;
    this.play(false);
  }

  show(position) {
    this.position = Math.max(Math.min(position, this.scenes.length - 1), 0);
    this.#draw();
    this.#wait();
  }

  #wait() {
    clearTimeout(this.#timer);
    const scene = this.scenes[this.position];
    if (!scene || !this.playing) return;
    this.#starved = false;
    const dice = scene.kind === "common" ? 5 : scene.counts.reduce((sum, count) => sum + count);
    const hold = scene.type === "show" ? Math.min(700, LONGEST_SHOWING_MS / dice) : (HOLD_MS[scene.type] ?? MOVE_MS);
    this.#timer = setTimeout(() => {
      if (this.position + 1 < this.scenes.length) this.show(this.position + 1);
      else if (scene.type === "end") this.dispatchEvent(new Event("finish"));
      else this.#starved = true;
    }, hold / byId("speed").value);
  }

  #draw() {
    const scene = this.scenes[this.position];
    if (!scene) return;
    const first = this.#roundStart(this.position);
    const round = this.scenes.slice(first, this.position + 1);
    this.#table.draw(round, this.view);
    drawLedger(round, first, this.#playbill, this.view, (position) => this.goTo(position));
    fill(byId("caption"), scene.text);
    Object.assign(byId("scrub"), { max: this.scenes.length - 1, value: this.position, ariaValueText: scene.text });
    this.dispatchEvent(new Event("change"));
  }

  #roundStart(position) {
    return this.scenes.findLastIndex((scene, at) => at <= position && scene.type === "deal");
  }

  #nextRound() {
    const next = this.scenes.findIndex((scene, at) => at > this.position && scene.type === "deal");
    return next < 0 ? Infinity : next;
  }

  #press(event) {
    if (event.key === "Tab") this.#clicked = false;
    if (event.ctrlKey || event.metaKey || event.altKey || ["Tab", "Shift", "Enter", "Escape"].includes(event.key)) return;
    // A control that was clicked keeps no key. One that was tabbed to keeps those that it cannot do without.
    if (this.#clicked && event.target.matches("button, input, select")) {
      event.target.blur();
      if (!/^F\d/.test(event.key)) event.preventDefault();
    } else if (event.key === " " && event.target.matches("button, select, summary, [type=checkbox]")) return;
    const click = (id) => () => byId(id).hidden || byId(id).click();
    const choose = (id, pick) => () => {
      const select = byId(id);
      select.selectedIndex = pick(select.selectedIndex, select.length);
      select.dispatchEvent(new Event("change"));
    };
    const faster = choose("speed", (at, length) => Math.min(at + 1, length - 1));
    const action = {
      " ": click("play"),
      arrowleft: click(event.shiftKey ? "previous-round" : "back"),
      arrowright: click(event.shiftKey ? "next-round" : "forward"),
      home: () => this.show(0),
      end: () => this.show(Infinity),
      "-": choose("speed", (at) => Math.max(at - 1, 0)),
      "+": faster,
      "=": faster,
      v: choose("view", (at, length) => (at + 1) % length),
      f: click("fullscreen"),
    }[event.key.toLowerCase()];
    if (action) {
      event.preventDefault();
      action();
    }
  }
}
