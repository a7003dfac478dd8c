// A finished match, from the data in the page. The address keeps the move on show and how it is shown.
import { byId, fill } from "./draw.js";
import { Viewer } from "./viewer.js";

/** A long match comes gzipped, in base64. */
function unpack(text) {
  const packed = new Blob([Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0))]);
  return new Response(packed.stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

const given = JSON.parse(byId("replay").textContent);
const replay = typeof given === "string" ? await unpack(given) : given;
const viewer = new Viewer();
const seatViews = replay.playbill.players.map((name, seat) => new Option(`As ${name}`, seat));
fill(byId("view"), new Option("All cups open", "open"), new Option("Cups closed", "closed"), seatViews);

/** Links from other pages know a turn's number, or a round and perhaps who faulted in it. */
function findScene(asked) {
  let turns = Number(asked.get("turn"));
  if (turns) return replay.scenes.findIndex((scene) => scene.ms != null && --turns === 0);
  const inRound = (scene) => scene.round === Number(asked.get("round"));
  const isAtFault = (seat) => replay.playbill.players[seat].toLowerCase() === asked.get("fault")?.toLowerCase();
  const fault = replay.scenes.findIndex((scene) => inRound(scene) && ["fault", "leave"].includes(scene.type) && isAtFault(scene.seat));
  return fault < 0 ? replay.scenes.findIndex(inRound) : fault;
}

function followAddress(address) {
  const asked = new URLSearchParams(new URL(address).hash.slice(1));
  byId("view").value = asked.get("view");
  byId("view").value ||= byId("replay").dataset.view;
  byId("solver").checked = asked.get("solver") === "on";
  viewer.goTo(parseInt(asked.get("move")) || Math.max(findScene(asked), 0));
}

let pendingAddress;
function writeAddress() {
  // Browsers limit how often the address may change, and scrubbing would go over that.
  clearTimeout(pendingAddress);
  if (viewer.playing) return;
  const view = viewer.view === byId("replay").dataset.view ? "" : `&view=${viewer.view}`;
  const solver = byId("solver").checked ? "&solver=on" : "";
  pendingAddress = setTimeout(() => history.replaceState(null, "", `#move=${viewer.position}${view}${solver}`), 150);
}

viewer.load(replay);
followAddress(location.href);
viewer.addEventListener("change", writeAddress);
viewer.addEventListener("finish", () => viewer.play(false));
// A link within the page scrolls there, and the address then goes back to the move.
addEventListener("hashchange", ({ newURL }) => (/#.*=/.test(newURL) ? followAddress(newURL) : writeAddress()));
