// The controls with which a person answers a TURN. They offer its legal moves, and no others.
import { byId, drawBid, drawDie, element, fill, percent, without } from "./draw.js";
import { numbers, odds, offered, parseWager, sum } from "./wagers.js";

const RAISES = {
  standard: "A raise is more dice, or as many of a higher face.",
  perudo: "A raise is more dice, or as many of a higher face. A bid on 1s needs only half as many.",
  climb: "In a raise, neither the number nor the face may fall.",
  reset: "A raise is more of the same face, or any number of a higher face.",
};
const KINDS = {
  palifico: "Palifico: somebody is down to one die, so nothing is wild, and the opening face cannot change.",
  sum: "Everybody has one die, so bids are on their sum.",
};

/** What the standing bid means, or how to open. */
function question({ kind, counts, dice }, standing) {
  const all = `all ${sum(numbers(counts))} dice`;
  if (kind === "common") {
    if (!standing) return "Claim a poker hand, true or not.";
    return dice === "-" ? `Does the cup hold ${standing.words}, or better? Call it a lie, or take the cup.` : `You must claim more than ${standing.words}, true or not.`;
  }
  if (kind === "sum") return standing ? `Do ${all} add up to ${standing.number} or more? Raise, or call it a lie.` : `Bid what ${all} add up to, at least.`;
  return standing ? `Do ${all} hold at least ${standing.words}? Raise, or call it a lie.` : `Bid how many of ${all} on the table show one face.`;
}

/** The rules that bear on this turn, the most pressing first. */
function tips(turn, rules, can, standing) {
  return [
    turn.wild === "yes" && "Ones are wild: they count as any face.",
    turn.wild === "no" && turn.kind === "normal" && "Nothing is wild now: a 1 counts only as a 1.",
    can.has("reroll") && (turn.kind === "common" ? "You may first pick dice to reroll, once." : "With a bid you may pick dice to reroll. The rest are then shown to all."),
    can.has("exact") && "Exact says that the bid is just right. If so you win back a die, and if not you lose one.",
    can.has("liar") && `After a call, whoever was wrong loses a ${turn.kind === "common" ? "counter" : "die"}. The last with any wins.`,
    standing && turn.kind === "normal" && RAISES[rules.raise],
    turn.favoured && `One of your dice is loaded towards ${turn.favoured}, which only you know.`,
    can.has("accept") && can.has("claim") && "You may also claim more without looking.",
  ].filter(Boolean);
}

export class Moves {
  #send;
  #turn;
  #rules;
  #can;
  #groups;
  #choice;
  #hidden;
  #onShow;
  /** The places, among the hidden dice, of those that are to be rerolled. */
  #picked;
  #told = new Set();

  /** `send` is given each move's line. */
  constructor(send) {
    this.#send = send;
    const actions = {
      fewer: () => this.#step(-1),
      more: () => this.#step(1),
      bid: () => this.#play(this.#picked.size ? `REROLL ${this.#choice.text} ${this.#keep()}` : `${this.#choice.verb} ${this.#choice.text}`),
      reroll: () => this.#play(`REROLL ${this.#keep()}`),
      liar: () => this.#play("LIAR"),
      exact: () => this.#play("EXACT"),
      accept: () => this.#play("ACCEPT"),
      "ask-odds": () => {
        byId("ask-odds").ariaPressed = byId("ask-odds").ariaPressed !== "true";
        if (this.#turn) this.#draw();
      },
    };
    for (const [id, action] of Object.entries(actions)) byId(id).addEventListener("click", action);
    addEventListener("keydown", (event) => this.#press(event));
  }

  /** `turn` and `rules` are the keys of a TURN and of its MATCH. Returns what to tell the person. */
  offer(turn, rules) {
    [this.#turn, this.#rules, this.#can] = [turn, rules, new Set(turn.can.split(","))];
    this.#groups = offered(turn);
    this.#onShow = numbers(turn.shown?.split("/")[turn.seat]);
    this.#hidden = without(numbers(turn.dice), this.#onShow);
    this.#picked = new Set();
    const lowest = [...this.#groups.values()].flatMap((wagers) => wagers.slice(0, 1));
    this.#choice = turn.kind === "normal" ? this.#likeliest(lowest) : lowest[0];
    const standing = parseWager(turn.bid);
    const tip = KINDS[turn.kind] ?? tips(turn, rules, this.#can, standing).find((text) => !this.#told.has(text));
    this.#told.add(tip);
    fill(byId("tip"), tip);
    fill(byId("groups"), this.#groups.size > 1 && [...this.#groups].map((group, at) => this.#groupButton(...group, at + 1)));
    fill(byId("picks"), this.#can.has("reroll") && this.#hidden.map((face, at) => this.#dieButton(face, at)));
    byId("moves").disabled = false;
    byId("moves").dataset.kind = turn.kind;
    this.#draw();
    if (document.activeElement === document.body || document.activeElement.closest("#seat")) byId("moves").focus({ preventScroll: true });
    return question(turn, standing);
  }

  withdraw() {
    this.#turn = null;
    byId("moves").disabled = true;
    for (const id of ["tip", "odds", "picks"]) fill(byId(id));
  }

  /** A newcomer who takes what is offered should not be made to bluff. */
  #likeliest(wagers) {
    const chance = (wager) => odds(wager, this.#turn, this.#rules).true;
    return wagers.toSorted((one, other) => chance(other) - chance(one) || other.group - one.group)[0];
  }

  #groupButton(group, wagers, key) {
    const isFace = typeof group === "number";
    const button = element("button", "", isFace ? drawDie(group) : group);
    Object.assign(button, { type: "button", disabled: !wagers.length, ariaLabel: isFace ? `${group}s` : group, ariaKeyShortcuts: key, value: group });
    button.addEventListener("click", () => {
      // A number that was raised by hand is kept for the new face.
      const raised = isFace && this.#choice !== this.#groups.get(this.#choice.group)[0];
      this.#choice = (raised && wagers.find(({ number }) => number === this.#choice.number)) || wagers[0];
      this.#draw();
    });
    return button;
  }

  #dieButton(face, at) {
    const button = Object.assign(element("button", "", drawDie(face)), { type: "button", ariaLabel: `Reroll a ${face}` });
    button.addEventListener("click", () => {
      this.#picked.delete(at) || this.#picked.add(at);
      this.#draw();
    });
    return button;
  }

  /** The wagers that the stepper goes through. */
  get #steps() {
    return this.#turn.kind === "common" ? [...this.#groups.values()].flat() : (this.#groups.get(this.#choice?.group) ?? []);
  }

  #step(by) {
    this.#choice = this.#steps[this.#steps.indexOf(this.#choice) + by];
    this.#draw();
  }

  get #kept() {
    return this.#hidden.filter((_, at) => !this.#picked.has(at));
  }

  #keep() {
    return `keep=${this.#kept.join(",") || "-"}`;
  }

  #play(move) {
    const { id } = this.#turn;
    this.withdraw();
    this.#send(`${move} id=${id}`);
  }

  #draw() {
    const [choice, picked, common] = [this.#choice, this.#picked.size, this.#turn.kind === "common"];
    const at = this.#steps.indexOf(choice);
    byId("fewer").disabled = at < 1;
    byId("more").disabled = at + 1 >= this.#steps.length;
    fill(byId("choice"), choice ? drawBid(choice) : "No raise is left");
    for (const button of byId("groups").children) button.ariaPressed = button.value === `${choice?.group}`;
    for (const [at, button] of [...byId("picks").children].entries()) {
      button.ariaPressed = this.#picked.has(at);
      button.disabled = !common && !this.#picked.has(at) && this.#kept.length === 1; // One must be shown.
    }
    for (const verb of ["liar", "exact", "accept"]) byId(verb).hidden = !this.#can.has(verb);
    byId("reroll").hidden = !(common && picked);
    byId("bid").hidden = !choice || !byId("reroll").hidden;
    fill(byId("bid"), `${common ? "Claim" : "Bid"} ${choice?.words}${picked ? `, and reroll ${picked}` : ""}`);
    fill(byId("reroll"), `Reroll ${picked}`);
    fill(byId("odds"), byId("ask-odds").ariaPressed === "true" && this.#odds());
  }

  #odds() {
    const [turn, standing] = [this.#turn, parseWager(this.#turn.bid)];
    const say = (wager, { true: chance, exact }, exactly) =>
      element("span", "", drawBid(wager), ` ${percent(chance)}`, element("span", "spare", " likely"), exactly && `, ${percent(exact)} exact`);
    return [
      standing && this.#can.has("liar") && say(standing, odds(standing, turn, this.#rules), this.#can.has("exact")),
      this.#choice && say(this.#choice, odds(this.#choice, turn, this.#rules, [...this.#onShow, ...this.#kept])),
    ];
  }

  #press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("select, input")) return;
    if (event.key === "Enter" && (event.repeat || event.target.matches("button, a, summary"))) return;
    const button = [...byId("seat").querySelectorAll("[aria-keyshortcuts]")].find(
      (each) => each.checkVisibility() && each.ariaKeyShortcuts.toLowerCase().split(" ").includes(event.key.toLowerCase()),
    );
    if (!button || button.matches(":disabled")) return;
    event.preventDefault();
    if (button.closest("#moves")) byId("moves").focus({ preventScroll: true }); // So that Enter makes the move.
    button.click();
  }
}
