// The round's bids as they rise, each with the odds that its bidder saw.
import { byId, drawBid, drawMove, drawName, element, fill, isBluff, isMove, percent } from "./draw.js";
import { mayKnow } from "./table.js";

/** `first` is the position in the match of the round's first scene. */
export function drawLedger(round, first, playbill, view, goTo) {
  const now = round.at(-1);
  const list = byId("ledger");
  const focused = list.contains(document.activeElement);
  const rows = round.flatMap((scene, offset) => {
    if (!isMove(scene)) return [];
    const odds = scene.odds != null && mayKnow(view, scene.seat, now);
    const row = element(
      "button",
      scene.type,
      drawName(playbill, scene.seat),
      element("b", "", drawMove(scene)),
      odds && gauge(scene),
      byId("solver").checked && scene.solver && mayKnow(view, scene.seat, now) && drawAdvice(scene),
    );
    if (scene.ms != null) row.title = `${scene.text} ${scene.ms} ms`;
    row.addEventListener("click", () => goTo(first + offset));
    return element("li", "", row);
  });
  fill(list, rows);
  if (focused) list.lastElementChild?.firstChild.focus({ preventScroll: true });
  byId("ledger-title").textContent = `Round ${now.round}`;
  const note = "Each mover’s chance of being right, from the dice it could see. Under 50%, a bid is a bluff.";
  byId("ledger-note").textContent = rows.length === 0 ? "No bid yet." : list.querySelector(".gauge") ? note : "";
  showLatestBid();
}

export function showLatestBid() {
  byId("ledger").scrollTop = byId("ledger").scrollHeight;
}

function gauge(scene) {
  const level = element("i", "");
  level.style.width = `${scene.odds * 100}%`;
  const bluff = isBluff(scene);
  return element(
    "span",
    `gauge ${bluff ? "bluff" : ""}`,
    element("span", "track", level),
    bluff && element("span", "tag bad", "bluff"),
    element("span", "odds", percent(scene.odds)),
  );
}

/** What the solver would play with the mover's dice, and how often. The move that was made stands out. */
function drawAdvice(scene) {
  const made = scene.type === "bid" ? scene.bid.words : undefined;
  const moves = scene.solver.map(({ bid, percent }) =>
    element("span", bid?.words === made ? "made" : "", bid ? drawBid(bid) : "Liar!", ` ${percent}%`),
  );
  const rest = scene.solver.reduce((left, { percent }) => left - percent, 100);
  return element("span", "advice", moves, rest > 0 && element("span", "", `others ${rest}%`));
}
