// A final's countdown, and its match on show. Both go by the server's clock, so that every screen agrees.
import { byId, fill } from "./draw.js";
import { listen } from "./stream.js";
import { Table } from "./table.js";

const TICK_MS = 50;
const RETRY_MS = 300;

/** The server's time less this page's, in seconds. The quickest answer so far tells it best. */
let lead = -Infinity;
let lastHeard;
/** The match that is being followed, and the way to stop that. */
let following = {};

/** The server sends each scene when it is due, and all that were due before. */
async function follow(address, signal) {
  while (!signal.aborted) {
    try {
      let table, round = [];
      for await (const [name, data] of listen(address, signal)) {
        if (name === "over" || signal.aborted) return;
        if (name === "match") table = new Table(byId("table"), data.playbill, data.favoured);
        if (name !== "scene") continue;
        round = data.type === "deal" ? [data] : [...round, data];
        byId("show").hidden = false;
        table.draw(round, "open");
        fill(byId("caption"), data.text);
      }
    } catch {
      // The server is restarting, or has yet to index the match.
    }
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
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
  if (clock.showing === following.showing) return;
  following.stop?.abort();
  following = { showing: clock.showing, stop: new AbortController() };
  byId("show").hidden = true;
  for (const id of ["table", "caption"]) byId(id).replaceChildren();
  if (clock.showing) follow(clock.show, following.stop.signal);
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
