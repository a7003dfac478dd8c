// A final's countdown, and its match on show. Both go by the server's clock, so that every screen agrees.
import { byId, fill } from "./draw.js";
import { Table } from "./table.js";

const TICK_MS = 50;
const RETRY_MS = 1000;
/** How the match's time is shared out. Any other scene counts 1. */
const WEIGHTS = { show: 0.3, reveal: 2.5, leave: 5, end: 5 };

/** The server's time less this page's, in seconds. The quickest answer so far tells it best. */
let lead = -Infinity;
let lastHeard;
/** The replay that is loaded or on its way: its address, and then its scenes. */
let match = {};

async function load(address) {
  const wanted = (match = { address });
  try {
    const { playbill, favoured, scenes } = await (await fetch(address)).json();
    let sum = 0;
    const ends = scenes.map(({ type }) => (sum += WEIGHTS[type] ?? 1));
    if (match === wanted) Object.assign(match, { scenes, ends, table: new Table(byId("table"), playbill, favoured) });
  } catch {
    setTimeout(() => match === wanted && (match = {}), RETRY_MS);
  }
}

function drawMatch(share) {
  const { scenes, ends, table } = match;
  const position = ends.findIndex((end) => end >= Math.min(share, 1) * ends.at(-1));
  if (position === match.position) return;
  match.position = position;
  const first = scenes.findLastIndex((scene, at) => at <= position && scene.type === "deal");
  table.draw(scenes.slice(first, position + 1), "open");
  fill(byId("caption"), scenes[position].text);
}

function countdown(seconds) {
  const left = Math.max(Math.ceil(seconds), 0);
  const days = Math.floor(left / 86400);
  const time = new Date(left * 1000).toISOString().slice(left < 3600 ? 14 : 11, 19);
  return days ? `${days} ${days === 1 ? "day" : "days"}, ${time}` : time;
}

function tick() {
  const clock = byId("clock").dataset;
  if (clock.now !== lastHeard) lead = Math.max(lead, (lastHeard = clock.now) - performance.now() / 1000);
  const now = performance.now() / 1000 + lead;
  const timer = byId("countdown");
  if (timer && timer.textContent !== countdown(clock.start - now)) fill(timer, countdown(clock.start - now));
  if (clock.replay && clock.replay !== match.address) load(clock.replay);
  const isOn = Boolean(clock.replay && match.scenes && now >= clock.begins);
  byId("show").hidden = !isOn;
  if (isOn) drawMatch((now - clock.begins) / (clock.ends - clock.begins || 1));
}

// This draws in the same frame in which a part of the page is replaced, so that nothing flickers.
new MutationObserver(tick).observe(byId("final"), { childList: true });
setInterval(tick, TICK_MS);
tick();
addEventListener("keydown", (event) => {
  if (event.key.toLowerCase() !== "f" || event.ctrlKey || event.metaKey || event.altKey) return;
  if (document.fullscreenElement) document.exitFullscreen();
  else document.documentElement.requestFullscreen();
});
