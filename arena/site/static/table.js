// The felt: seats round the edge, and the bid in the middle.
import { drawBid, drawDie, drawMove, drawName, element, fill, isBluff, isMove, labelled, percent, sprite, take, without } from "./draw.js";

const KINDS = { palifico: "palifico, no wilds", sum: "bid on the sum", common: "one shared cup" };
const ORDINALS = { 1: "Winner", 2: "2nd", 3: "3rd" };

/** `view` is "open", "closed" or a seat. What a seat knew is out once the round's cups are. */
export const mayKnow = (view, seat, scene) =>
  view === "open" || view === `${seat}` || ["reveal", "end"].includes(scene.type);

/** A cup, and the dice under it or beside it. */
class Hand {
  #dice = element("div", "dice");
  #count = element("b", "under");
  node = element("div", "hand", element("div", "shaker", sprite("cup", "cup"), this.#count), this.#dice);

  /** `round` has the scenes so far. `sees` is whether the viewer may look under this cup, which is number `cup`. */
  draw(total, cup, sees, round) {
    const scene = round.at(-1);
    // A die that a reroll put on show stays there, but counts only once it is turned up in its turn.
    const turned = round.some(({ type, seat }) => type === "reveal" || (type === "show" && (seat ?? 0) === cup));
    const counted = turned && scene.type !== "end" ? scene.shown[cup] : [];
    const onShow = scene.type === "end" ? [] : without(round.findLast(({ type }) => type !== "show").shown[cup], counted);
    const known = [...counted, ...(sees && scene.cups ? without(scene.cups[cup], counted) : onShow)];
    const wanted = scene.found && !["sum", "common"].includes(scene.kind) ? scene.bid.dice[0] : null;
    const dice = known.map((face, at) => {
      if (at >= counted.length) return drawDie(face, take(onShow, face) ? "on-show" : "");
      return drawDie(face, !wanted ? "" : face === wanted || (scene.wild && face === 1) ? "hit" : "miss");
    });
    const hidden = total - known.length;
    fill(this.#dice, dice, known.length > 0 && Array.from({ length: hidden }, () => drawDie(0)));
    this.#count.textContent = total || "";
    this.node.classList.toggle("open", known.length > 0);
    this.node.classList.toggle("empty", total === 0);
    this.node.classList.toggle("shaken", scene.type === "deal");
    labelled(this.node, [known.join(" "), hidden > 0 && `${hidden} hidden`].filter(Boolean).join(", ") || "no dice");
  }
}

export class Table {
  #centre = element("div", "centre");
  #commonCup = new Hand();
  #seats;
  #playbill;
  #favoured;

  constructor(node, playbill, favoured) {
    this.#playbill = playbill;
    this.#favoured = favoured;
    const common = playbill.rules.game === "common";
    this.#seats = playbill.players.map((_, number) => {
      const seat = { hand: new Hand(), speech: element("div", "speech"), lives: element("span", "lives") };
      const plate = element("div", "plate", drawName(playbill, number), seat.lives);
      seat.node = element("div", "seat", seat.speech, !common && seat.hand.node, plate);
      seat.node.dataset.seat = number;
      return seat;
    });
    node.dataset.seats = this.#seats.length;
    node.dataset.game = playbill.rules.game;
    node.classList.toggle("many-dice", playbill.rules.start_dice > 6);
    fill(node, element("div", "felt", this.#centre, this.#sides()));
  }

  /** Play goes clockwise from seat 0. Two seats face each other across the table's length. */
  #sides() {
    const nodes = this.#seats.map((seat) => seat.node);
    const ends = nodes.length === 3 ? 0 : 1;
    const near = Math.floor((nodes.length - 2 * ends) / 2);
    const far = nodes.length - 2 * ends - near;
    const sizes = { left: ends, far, right: ends, near };
    return Object.entries(sizes).map(([side, size]) => element("div", `side ${side}`, nodes.splice(0, size)));
  }

  /** `round` has the round's scenes so far, up to the one to draw. */
  draw(round, view) {
    const scene = round.at(-1);
    this.#seats.forEach((seat, number) => this.#drawSeat(seat, number, round, view));
    const kind = KINDS[scene.kind] ?? (scene.wild ? "ones are wild" : "nothing is wild");
    if (scene.type === "end") {
      const name = this.#playbill.players[scene.seat];
      const winner = element("bdi", name.length > 20 ? "winner long" : "winner", name);
      fill(this.#centre, element("p", "round", `After round ${scene.round}`), winner, element("p", "stamp", name === "You" ? "win" : "wins"));
      return;
    }
    if (scene.kind === "common") {
      const sees = view === "open" || view === `${scene.looking}`;
      this.#commonCup.draw(5, 0, sees, round);
    }
    fill(
      this.#centre,
      element("p", "round", `Round ${scene.round} · ${kind}`),
      element("div", "pot", scene.kind === "common" && this.#commonCup.node, this.#standing(round)),
      element("div", "verdict", this.#verdict(round, view)),
    );
  }

  #standing(round) {
    const scene = round.at(-1);
    if (scene.bid) return element("div", `standing ${scene.type === "bid" ? "new" : ""}`, drawBid(scene.bid));
    const dice = round[0].counts.reduce((sum, count) => sum + count);
    return element("div", "standing quiet", scene.kind === "common" ? "No claim yet" : `${dice} dice in play`);
  }

  #verdict(round, view) {
    const scene = round.at(-1);
    const found = scene.found && element("span", "found", scene.found.number == null ? scene.found.words : `${scene.found.number} found`);
    if (scene.type === "show") return found;
    if (scene.type === "reveal") {
      const exact = round.some((earlier) => earlier.type === "exact");
      const wrong = !scene.found || scene.loser === (exact ? scene.seat : scene.bidder);
      const words = !scene.found ? "Fault" : exact ? (wrong ? "Not exact" : "Exact") : wrong ? "A lie" : "True";
      return [found, element("span", `stamp ${wrong ? "bad" : ""}`, words)];
    }
    const said = round.findLast((earlier) => earlier.type === "bid");
    if (!said) return null;
    const odds = said.odds != null && mayKnow(view, said.seat, scene);
    return [
      element("span", "by", drawName(this.#playbill, said.seat), odds && `: ${percent(said.odds)} likely`),
      odds && isBluff(said) && element("span", "tag bad", "bluff"),
    ];
  }

  #drawSeat({ node, hand, speech, lives }, number, round, view) {
    const scene = round.at(-1);
    const over = scene.type === "end";
    const count = scene.counts[number];
    const change = count - round[0].counts[number];
    const place = scene.places[number];
    const sees = view === "open" || view === `${number}`;
    if (scene.kind !== "common") hand.draw(over ? (place === 1 ? count : 0) : round[0].counts[number], number, sees, round);
    const { game, counters, start_dice: dice } = this.#playbill.rules;
    const full = game === "common" ? counters : dice;
    const pips = Array.from({ length: full }, (_, pip) => element("i", pip < count ? "" : "spent"));
    const favoured = sees && this.#favoured?.[number] && element("span", "favoured", "loaded", drawDie(this.#favoured[number]));
    fill(lives, place ? (ORDINALS[place] ?? `${place}th`) : [labelled(element("span", "pips", pips), `${count} left`), favoured]);

    const spoke = over ? null : round.findLast((earlier) => isMove(earlier) && earlier.seat === number);
    const settled = scene.type === "reveal" && change !== 0;
    const latest = spoke && spoke === round.findLast(isMove);
    const unit = game === "common" ? "counter" : "die";
    if (settled) fill(speech, change > 0 ? `+1 ${unit}` : count ? `−1 ${unit}` : "Out");
    else fill(speech, spoke && drawMove(spoke));
    const loud = settled ? change < 0 : latest && ["liar", "exact", "fault"].includes(spoke.type);
    speech.className = `speech ${loud ? "loud" : settled || latest ? "" : "old"}`;
    node.classList.toggle("on-turn", scene.turn === number);
    node.classList.toggle("out", place > 1 && !settled);
    node.classList.toggle("won", place === 1);
  }
}
