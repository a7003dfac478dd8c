// Matches as they are played. A stream brings one match as fast as it goes, and the viewer slows it down.
import { byId, element, fill, sprite } from "./draw.js";
import { Viewer } from "./viewer.js";

const RETRY_MS = 3000;
const viewer = new Viewer();
const followsPool = byId("skip") !== null;
let source;
let retry;
let match = "";

function tuneIn() {
  source?.close();
  clearTimeout(retry);
  source = new EventSource(`${byId("live").dataset.stream}?after=${match}`);
  const on = (name, handle) => source.addEventListener(name, (event) => handle(JSON.parse(event.data)));
  on("match", (playbill) => {
    match = playbill.match;
    byId("to-replay").hidden = true;
    byId("to-replay").href = `/matches/${match}`;
    fill(byId("rules"), playbill.explained.map((point) => element("li", "", point)));
    viewer.load({ playbill, scenes: [] });
    viewer.play(true);
  });
  on("scene", (scene) => {
    const bids = scene.hindsight && viewer.scenes.filter(({ type, round }) => type === "bid" && round === scene.round);
    bids?.forEach((bid, number) => (bid.odds = scene.hindsight[number]));
    viewer.add(scene);
  });
  on("over", () => {
    source.close();
    byId("to-replay").hidden = false;
  });
  on("gone", () => {
    source.close();
    if (followsPool) nextMatch();
    else location.reload(); // The same address now has the replay.
  });
  source.onerror = () => {
    source.close();
    fill(byId("caption"), "The site cannot be reached, or is full. Trying again…");
    retry = setTimeout(tuneIn, RETRY_MS);
  };
}

function nextMatch() {
  viewer.play(false);
  fill(byId("caption"), `${viewer.scenes[viewer.position]?.text ?? ""} Waiting for the next match…`);
  tuneIn();
}

const idle = element("div", "centre idle", sprite("cup", "cup"), element("p", "round", "The table is set"));
fill(byId("table"), element("div", "felt", idle));
byId("catch-up").addEventListener("click", () => viewer.show(Infinity));
byId("skip")?.addEventListener("click", nextMatch);
viewer.addEventListener("finish", followsPool ? nextMatch : () => viewer.play(false));
tuneIn();
