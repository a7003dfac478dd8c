// A match from one seat: its lines become scenes for the table, told to "you". The seats are renumbered from yours.
import { inWords, numbers, parseWager, sayDice, sum, worth } from "./wagers.js";

const someDice = (count) => `${inWords(count)} ${count === 1 ? "die" : "dice"}`;

export class Story {
  #own;
  /** The table as it stands. */
  #now;
  /** The call or the fault that ends the round. */
  #ending;

  constructor(match) {
    this.#own = Number(match.seat);
    const players = this.#fromOwn(match.players.split(",")).with(0, "You");
    const labels = players.map((name) => (name.length > 20 ? `${name.slice(0, 10)}…${name.slice(-8)}` : name));
    const rules = { game: match.game, start_dice: Number(match.start_dice), counters: Number(match.counters) };
    this.playbill = { players, labels, rules };
    this.#now = { places: players.map(() => 0) };
  }

  /** The scenes that a line adds. */
  tell(line) {
    const seat = this.#seat(line.seat);
    switch (line.verb) {
      case "ROUND":
        return [this.#deal(line)];
      case "MOVE":
        return [this.#move(seat, line)];
      case "TURN":
        return [this.#turn(line)];
      case "FAULT":
        this.#ending = { type: "fault", seat, text: this.#does(seat, line.reason === "timeout" ? "run| out of time" : "make| three illegal moves") };
        return [this.#scene("fault", this.#ending.text, { turn: null }, { seat })];
      case "LEFT": {
        const places = this.#now.places.with(seat, Number(line.place));
        const turn = this.#now.turn === seat ? this.#after(seat) : this.#now.turn;
        return [this.#scene("leave", this.#does(seat, `${line.reason}|`), { places, turn }, { seat })];
      }
      case "REVEAL":
        return this.#reveal(line);
      case "END": {
        const places = this.#fromOwn(numbers(line.places));
        const winner = places.indexOf(1);
        return [this.#scene("end", this.#does(winner, "win| the match"), { places, turn: null, bid: null, cups: null }, { seat: winner, place: places[0] })];
      }
      case "OUT":
        return [this.#scene("out", "You are out, and the others play on", { turn: null }, { place: Number(line.place) })];
    }
    return []; // Every reveal is counted out here, so SHOW adds nothing.
  }

  #deal({ round, kind, wild, counts, opener, dice }) {
    const seat = this.#seat(opener);
    counts = this.#fromOwn(numbers(counts));
    const shown = kind === "common" ? [[]] : counts.map(() => []);
    const state = { round: Number(round), kind, wild: wild === "yes", counts, shown, turn: seat, bid: null, bidder: null, looking: null };
    return this.#scene("deal", `Round ${round}. ${this.#does(seat, "open|")}`, { ...state, cups: shown.with(0, numbers(dice)) }, { seat });
  }

  #move(seat, { action, bid, keep, rerolled }) {
    const now = this.#now;
    const [wager, kept] = [bid && parseWager(bid), numbers(keep)];
    const change = wager ? { bid: wager, bidder: seat, turn: this.#after(seat), looking: null } : {};
    if (kept.length) change.shown = now.shown.with(seat, [...now.shown[seat], ...kept].sort());
    if (kept.length && seat === 0) change.cups = now.cups.with(0, change.shown[0]); // The next TURN has the rest.
    if (action === "liar" || action === "exact") {
      this.#ending = { type: action, seat };
      change.turn = null;
    }
    const deeds = [
      wager && `${wager.verb === "CLAIM" ? "claim" : "bid"}| ${wager.words}`,
      kept.length > 0 && `show| ${kept.join(", ")}`,
      rerolled && `reroll| ${someDice(Number(rerolled))}`,
      { liar: "call| it a lie", exact: "call| it exactly right", accept: "take| the cup" }[action],
    ];
    const text = this.#does(seat, new Intl.ListFormat("en").format(deeds.filter(Boolean)));
    return this.#scene(wager ? "bid" : action, text, change, { seat, rerolled: rerolled && Number(rerolled) });
  }

  #turn(line) {
    const dice = numbers(line.dice);
    const rolled = dice.length > 0 && `${dice}` !== `${this.#now.cups[0]}`;
    const change = { turn: 0, cups: this.#now.cups.with(0, dice), looking: dice.length ? 0 : null };
    return this.#scene("turn", "Your turn", change, { line, rolled });
  }

  /** The dice are turned up one by one, and counted. */
  #reveal(line) {
    const { bid, wild, kind, places } = this.#now;
    const open = line.cups.split("/").map(numbers);
    const cups = kind === "common" ? open : this.#fromOwn(open);
    const scenes = [];
    if (line.found !== "-" && kind !== "common") {
      let number = 0;
      for (const [seat, cup] of cups.entries()) {
        for (const [at, die] of cup.entries()) {
          const hit = worth(die, bid, wild);
          const shown = this.#now.shown.with(seat, cup.slice(0, at + 1));
          scenes.push(this.#scene("show", null, { shown }, { seat, hit, found: { number: (number += hit) } }));
        }
      }
    }
    const counts = this.#fromOwn(numbers(line.counts));
    const loser = this.#seat(line.loser);
    const number = Number(line.found);
    const found = line.found === "-" ? null : kind === "common" ? { words: parseWager(line.found)?.words ?? "nothing" } : { number };
    const text = `${this.#why(found, loser, cups)}. ${this.#outcome(loser, counts)}`;
    const out = loser !== null && !counts[loser] && !places[loser];
    const change = { shown: cups, cups, counts, places: out ? places.with(loser, places.filter((place) => !place).length) : places };
    return [...scenes, this.#scene("reveal", text, change, { seat: this.#ending.seat, found, loser })];
  }

  #why(found, loser, cups) {
    const { bid, bidder, wild, kind } = this.#now;
    const { type, seat, text } = this.#ending;
    if (!found) return text;
    const wilds = wild && bid.group !== 1 && cups.flat().includes(1) ? ", counting the wild 1s" : "";
    const made = kind === "common" ? found.words : kind === "sum" ? `${found.number}` : sayDice(found.number, bid.group) + wilds;
    if (type === "exact") return `${this.#name(seat)} said exactly ${bid.words}, ${loser === null ? "and" : "but"} the dice make ${made}`;
    if (loser === seat) return `${this.#name(seat)} called ${bid.words} a lie, but the dice make ${made}`;
    return `${this.#name(bidder)} ${kind === "common" ? "claimed" : "bid"} ${bid.words}, but the dice make ${/^no/.test(made) ? "" : "only "}${made}`;
  }

  #outcome(loser, counts) {
    const stake = this.#now.kind === "common" ? "counter" : "die";
    if (loser === null) return this.#does(this.#ending.seat, sum(counts) > sum(this.#now.counts) ? "win| back a die" : "lose| nothing");
    return this.#does(loser, counts[loser] ? `lose| a ${stake}` : `lose| the last ${stake}`);
  }

  /** `change` lasts, and `passing` belongs to this scene alone. */
  #scene(type, text, change, passing) {
    this.#now = { ...this.#now, ...change };
    return { ...this.#now, ...passing, type, text: text && `${text}.` };
  }

  /** A `|` marks where a verb takes an s. */
  #does(seat, deed) {
    return `${this.#name(seat)} ${deed.replaceAll("|", seat ? "s" : "")}`;
  }

  #name(seat) {
    return this.playbill.players[seat];
  }

  #after(seat) {
    const { places } = this.#now;
    return places.map((_, step) => (seat + 1 + step) % places.length).find((next) => !places[next]);
  }

  #seat(text = "-") {
    const seats = this.playbill.players.length;
    return text === "-" ? null : (Number(text) - this.#own + seats) % seats;
  }

  #fromOwn(list) {
    return [...list.slice(this.#own), ...list.slice(0, this.#own)];
  }
}
