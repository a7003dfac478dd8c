// A person at the table. Lines come as fast as bots play, so their scenes queue here, and are shown at a person's pace.
import { Connection } from "./connection.js";
import { byId, drawMove, drawName, element, fill, isMove, link } from "./draw.js";
import { Moves } from "./moves.js";
import { Story } from "./story.js";
import { Table } from "./table.js";
import { sum } from "./wagers.js";

const HOLD_MS = { deal: 1100, liar: 1100, exact: 1100, fault: 1800, leave: 1500, reveal: 5000, turn: 0, end: 0, out: 0 };
const MOVE_MS = 950;
const LONGEST_COUNT_MS = 4500;
const ORDINALS = { 2: "2nd", 3: "3rd" };
const request = byId("seat").dataset.request;
const stillness = matchMedia("(prefers-reduced-motion: reduce)");

/** What outlasts a reload of this tab: the secret that holds the seat, its name, the request, and the match. */
const kept = {
  secret: crypto.getRandomValues(new Uint32Array(4)).join("-"),
  ...withStorage(() => JSON.parse(sessionStorage.getItem(location.pathname))),
};
const keep = (change) => withStorage(() => sessionStorage.setItem(location.pathname, JSON.stringify(Object.assign(kept, change))));

function withStorage(use) {
  try {
    return use();
  } catch {
    // Storage is forbidden, so a reload takes a new seat.
  }
}

/** The match on the table: its MATCH line, its story, the round's scenes so far, and those that wait. */
let match;
let timer;
/** From a sign-in to its PONG, what comes is the past, and is not paced. */
let catchingUp = true;
let finished = false;

const connection = new Connection(kept.secret, hear);
const moves = new Moves((line) => connection.send(line));

function hear(line) {
  switch (line.verb) {
    case "LOST":
      catchingUp = true;
      if (finished || match?.over) return;
      match = null;
      advance();
      moves.withdraw();
      return notify(byId("notice").textContent || "The connection is lost. Your seat is kept while this page tries again…");
    case "WELCOME":
      // A server that has restarted gives the same secret another name.
      if (kept.match && kept.name !== line.name && !match?.over) {
        keep({ match: null });
        finish("The match was cut short", "The server has restarted, so it has no result.");
      }
      return keep({ name: line.name });
    case "PONG":
      return catchingUp && arrive();
    case "MATCH":
      return line.resumed && kept.request !== request ? connection.send("RESIGN") : sit(line);
    case "QUEUED":
      return notify(line.waiting && `Please wait: ${line.comment}.`);
    case "ERROR":
      return line.id ? undefined : finish(line.match ? "The match was cut short" : "There is no table for you", line.comment);
    case "BYE":
      if (line.code !== "replaced") return notify(`Please wait: ${line.comment}.`);
      connection.close();
      byId("rematch").onclick = () => location.reload();
      return finish("Your seat is in another tab", "Play on there, or take it back.", "Play here");
  }
  if (!match || line.match !== match.line.match) return;
  match.over ||= line.verb === "END" || line.verb === "OUT";
  match.favoured[0] ??= line.favoured;
  match.waiting.push(...match.story.tell(line));
  if (!catchingUp && !timer) advance();
}

/** The server has said all that it has kept for this seat. */
function arrive() {
  catchingUp = false;
  notify("");
  if (match?.waiting.length && !match.over) {
    while (match.waiting.length > 1) take();
    advance();
  } else if (match?.waiting.length) advance();
  else if (finished) return;
  else if (kept.match && kept.request === request) finish("That match is over", "It ended while you were away.");
  else ask();
}

function ask() {
  finished = false;
  keep({ match: null, request });
  byId("after").hidden = true;
  byId("moves").hidden = false;
  fill(byId("caption"), "Finding you a seat…");
  connection.send(request);
}

function sit(line) {
  const story = new Story(line);
  match = { line, story, table: null, favoured: [], round: [], waiting: [], over: false };
  timer = clearTimeout(timer);
  keep({ match: line.match });
  notify("");
  byId("last").hidden = true;
}

/** Moves the next scene into the round. */
function take() {
  const scene = match.waiting.shift();
  match.round = scene.type === "deal" ? [scene] : [...match.round, scene];
  if (scene.type === "reveal") {
    fill(byId("last-words"), scene.text);
    fill(byId("last-title"), `Round ${scene.round}`);
  }
  return scene;
}

function advance() {
  timer = clearTimeout(timer);
  byId("skip").hidden = true;
  if (!match?.waiting.length) return;
  const scene = take();
  draw(scene);
  const counting = Math.min(scene.hit ? 480 : 200, LONGEST_COUNT_MS / sum(scene.counts));
  const own = scene.seat === 0 && !(scene.type in HOLD_MS);
  const hold = scene.type === "show" ? counting : own ? 0.7 * MOVE_MS : (HOLD_MS[scene.type] ?? MOVE_MS);
  if (!hold) return advance();
  fill(byId("skip"), scene.type === "reveal" ? "Go on" : "Skip");
  byId("skip").hidden = false;
  timer = setTimeout(advance, hold);
}

/** As far as the next verdict, which nobody should miss. */
function skip() {
  while (match.waiting.length > 1 && match.waiting[0].type !== "reveal") take();
  advance();
}

function draw(scene) {
  const { story, round, favoured, line } = match;
  match.table ??= new Table(byId("table"), story.playbill, favoured);
  match.table.draw(scene.type === "out" ? round.slice(0, -1) : round, "0");
  byId("table").dataset.scene = scene.type;
  if (scene.type === "deal" || scene.rolled) byId("table").querySelectorAll(".dice .die").forEach(roll);
  const rows = round.filter(isMove).map((move) => element("li", move.type, drawName(story.playbill, move.seat), element("b", "", drawMove(move))));
  fill(byId("bids"), rows).scrollTop = byId("bids").scrollHeight;
  fill(byId("bids-title"), `Round ${scene.round}`);
  byId("last").hidden = scene.round === 1 || ["reveal", "end", "out"].includes(scene.type);
  if (scene.type === "turn") {
    const held = scene.cups[0].length > 0 && element("span", "unseen", `You hold ${scene.cups[0].join(", ")}. `);
    fill(byId("caption"), element("strong", "", "Your turn. "), held, moves.offer(scene.line, line));
    // On a small screen the moves may lie just below it. Somebody who is reading further down is left there.
    const desk = byId("moves").parentElement;
    if (desk.getBoundingClientRect().bottom > innerHeight) desk.scrollIntoView({ block: "nearest", behavior: stillness.matches ? "instant" : "smooth" });
    return;
  }
  moves.withdraw();
  if (scene.text) fill(byId("caption"), scene.text);
  if (scene.place) {
    const words = round.findLast(({ type }) => type === "reveal" || type === "leave")?.text;
    const place = `You came ${ORDINALS[scene.place] ?? `${scene.place}th`}`;
    finish(scene.place === 1 ? "You win!" : scene.places.length > 2 ? place : "You lose this one", words);
  }
}

/** A die of yours shows other faces as it tumbles. */
function roll(die, at) {
  if (stillness.matches || !die.closest(".pot, [data-seat='0']") || die.matches(".on-show")) return;
  const turn = (face) => die.firstChild.setAttribute("href", `#die-${face}`);
  const tumbling = setInterval(() => turn(1 + Math.floor(6 * Math.random())), 70);
  const bounce = [
    { transform: "translate(-1.6em, -1.1em) rotate(-420deg) scale(.6)", opacity: 0 },
    { transform: "translate(-.5em, .05em) rotate(-150deg)", opacity: 1, offset: 0.45 },
    { transform: "translate(-.2em, -.28em) rotate(-60deg)", offset: 0.68 },
    { transform: "none" },
  ];
  die.animate(bounce, { duration: 620, delay: 45 * at, easing: "ease-out", fill: "backwards" });
  setTimeout(() => (clearInterval(tumbling), turn(die.dataset.face)), 480 + 45 * at);
}

function finish(heading, words, again = "Play again") {
  finished = true;
  timer = clearTimeout(timer);
  moves.withdraw();
  fill(byId("result"), heading);
  fill(byId("result-words"), words);
  fill(byId("rematch"), again);
  if (!match?.over) fill(byId("caption"));
  byId("to-replay").hidden = !kept.match || Boolean(match && !match.over);
  byId("to-replay").href = link(`/matches/${kept.match}#view=${match?.line.seat ?? "open"}&solver=on`);
  if (match?.over ?? true) keep({ match: null });
  match = null;
  byId("skip").hidden = byId("moves").hidden = true;
  byId("after").hidden = false;
  byId("after").focus();
}

function notify(words) {
  fill(byId("notice"), words);
}

byId("rematch").onclick = ask;
byId("skip").addEventListener("click", skip);
