// Matches as they are played. A stream brings one match as fast as it goes, and the viewer slows it down.
import { byId, element, fill, link } from "./draw.js";
import { Refused, listen } from "./stream.js";
import { Viewer } from "./viewer.js";

const RETRY_MS = 2000;
const SKIP_MS = 1500;
const WAITING = "Waiting for the next match…";
const viewer = new Viewer();
const followsPool = byId("skip") !== null;
const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));
/** The match on the table, or the last that was: its `id`, and the `stop` that ends its stream. */
let current;
let seeking = false;
let outage = "";
let remark = "";

function notify(news) {
  ({ outage = outage, remark = remark } = news);
  fill(byId("notice"), outage || remark);
  byId("live").classList.toggle("off-air", outage !== "");
}

/** Waits for another match, while the one on the table plays on, and then follows it through any dropped connection. */
async function follow() {
  if (seeking) return;
  seeking = true;
  const match = { id: null, stop: new AbortController() };
  const { signal } = match.stop;
  while (!signal.aborted) {
    const address = match.id ? link(`/api/live/matches/${match.id}`) : `${byId("live").dataset.stream}?after=${current?.id ?? ""}`;
    try {
      let heard = 0; // Every stream starts from the first scene.
      for await (const [name, data] of listen(address, signal)) {
        if (signal.aborted) return;
        if (name === "beat") notify({ outage: data });
        else if (outage) notify({ outage: "" });
        if (name === "match" && !match.id) begin(match, data);
        if (name === "scene" && ++heard > viewer.scenes.length) add(data);
        if (name === "over") return offerReplay();
        if (name === "gone") return await (match.id ? settle(match) : location.reload());
      }
    } catch (error) {
      if (!signal.aborted) notify({ outage: error instanceof Refused ? error.message : "The site cannot be reached. Trying again…" });
    }
    await sleep(RETRY_MS);
  }
}

function begin(match, playbill) {
  current?.stop.abort();
  current = Object.assign(match, { id: playbill.match });
  seeking = false;
  notify({ remark: "" });
  byId("to-replay").hidden = true;
  byId("match-pool").href = link(`/pools/${playbill.pool}`);
  fill(byId("match-pool"), playbill.pool);
  fill(byId("rules"), playbill.explained.map((point) => element("li", "", point)));
  viewer.load({ playbill, scenes: [] });
  viewer.play(true);
}

function add(scene) {
  const bids = scene.hindsight && viewer.scenes.filter(({ type, round }) => type === "bid" && round === scene.round);
  bids?.forEach((bid, number) => (bid.odds = scene.hindsight[number]));
  viewer.add(scene);
}

function offerReplay() {
  Object.assign(byId("to-replay"), { href: link(`/matches/${current.id}`), hidden: false });
}

/** The match no longer runs. If it ended while the connection was down, its replay has the rest. */
async function settle({ id, stop: { signal } }) {
  const ask = () => fetch(link(`/api/matches/${id}/replay`), { signal });
  let answer = await ask();
  if (answer.status === 404) answer = await sleep(RETRY_MS).then(ask); // The index is a moment behind.
  if (answer.status === 404) {
    viewer.clear(`The match was cut short, and has no result. ${followsPool ? WAITING : ""}`);
    if (followsPool) follow();
    return;
  }
  const { error, scenes } = await answer.json();
  if (error) throw new Refused(error);
  scenes.slice(viewer.scenes.length).forEach(add);
  offerReplay();
}

byId("catch-up").addEventListener("click", () => viewer.show(Infinity));
byId("skip")?.addEventListener("click", async () => {
  const skipped = current;
  follow();
  await sleep(SKIP_MS);
  if (current === skipped) notify({ remark: "No other match is running. The next to start will be shown." });
});
viewer.addEventListener("finish", () => {
  viewer.play(false);
  if (!followsPool) return;
  byId("caption").append(` ${WAITING}`);
  follow();
});
viewer.clear(WAITING);
follow();
