// Bids, sums and claims as the protocol spells them: how each is said and drawn, which a turn allows, and its odds.
const FACES = [1, 2, 3, 4, 5, 6];
const NUMBERS = "no one two three four five six seven eight nine ten eleven twelve".split(" ");
const PAIRS = FACES.flatMap((first) => FACES.filter((second) => second !== first).map((second) => [first, second]));
const EACH = FACES.map((face) => [face]);
const times = (count, face) => Array(count).fill(face);
const range = (low, high) => Array.from({ length: high - low + 1 }, (_, at) => low + at);

export const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
export const numbers = (text = "-") => (text === "-" ? [] : text.split(",").map(Number));
export const inWords = (number) => NUMBERS[number] ?? `${number}`;
export const sayDice = (count, face) => `${inWords(count)}${count < NUMBERS.length ? "" : " of the"} ${face}${count === 1 ? "" : "s"}`;

/** Each kind of hand, from the lowest: its title, the faces that can name it, its dice, and its words. */
const HANDS = {
  pair: ["Pair", EACH, (a) => times(2, a), (a) => `a pair of ${a}s`],
  "two-pairs": ["Two pairs", PAIRS.filter(([a, b]) => a > b), (a, b) => [a, a, b, b], (a, b) => `two pairs, ${a}s and ${b}s`],
  three: ["Three", EACH, (a) => times(3, a), (a) => `three ${a}s`],
  straight: ["Straight", [[5], [6]], (a) => range(a - 4, a), (a) => `a straight to ${a}`],
  "full-house": ["Full house", PAIRS, (a, b) => [a, a, a, b, b], (a, b) => `a full house, ${a}s over ${b}s`],
  four: ["Four", EACH, (a) => times(4, a), (a) => `four ${a}s`],
  five: ["Five", EACH, (a) => times(5, a), (a) => `five ${a}s`],
};
const CLAIMS = Object.entries(HANDS).flatMap(([hand, [group, names, dice, words]]) =>
  names.map((faces) => ({ verb: "CLAIM", text: [hand, ...faces].join("-"), group, dice: dice(...faces), words: words(...faces) })),
);
const bid = (number, face) => ({ verb: "BID", text: `${number}x${face}`, group: face, number, dice: [face], words: sayDice(number, face) });
const total = (number) => ({ verb: "SUM", text: `${number}`, group: "sum", number, words: `a sum of ${number}` });
const rank = (text) => CLAIMS.findIndex((claim) => claim.text === text);

/** From `3x4`, `7` or `pair-6`. The result can be given to `drawBid`. */
export function parseWager(text) {
  const [number, face] = text.split("x").map(Number);
  return CLAIMS[rank(text)] ?? (face ? bid(number, face) : number ? total(number) : null);
}

/** Every wager that a TURN allows, by face or by hand, each from its lowest. A group may be empty. */
export function offered({ kind, min, max, can }) {
  const open = can.split(",").includes("raise");
  if (kind === "sum") return new Map([["sum", open ? range(Number(min), Number(max)).map(total) : []]]);
  if (kind === "common") {
    const allowed = open ? CLAIMS.slice(rank(min), rank(max) + 1) : [];
    return new Map(Object.values(HANDS).map(([title]) => [title, allowed.filter(({ group }) => group === title)]));
  }
  const lowest = numbers(min);
  return new Map(FACES.map((face) => [face, open && lowest[face - 1] ? range(lowest[face - 1], Number(max)).map((n) => bid(n, face)) : []]));
}

/** What one die adds to a bid or a sum. */
export const worth = (die, wager, wild) => (wager.verb === "SUM" ? die : Number(die === wager.group || (wild && die === 1)));

const shares = (weights) => weights.map((weight) => weight / sum(weights));
const count = (dice, face) => dice.filter((die) => die === face).length;
const bestRank = (dice) => CLAIMS.findLastIndex((claim) => claim.dice.every((face) => count(dice, face) >= count(claim.dice, face)));

/** The chance that five dice, these among them, make at least this rank. Each set of faces is tried once. */
function chanceOfHand(wanted, kept, die) {
  let hands = new Map([[kept.join(""), 1]]);
  for (let rolled = kept.length; rolled < 5; rolled++) {
    const next = new Map();
    for (const [hand, chance] of hands) {
      for (const face of FACES) {
        const longer = [...hand, face].sort().join("");
        next.set(longer, (next.get(longer) ?? 0) + chance * die[face - 1]);
      }
    }
    hands = next;
  }
  return sum([...hands].map(([hand, chance]) => (bestRank([...hand].map(Number)) >= wanted ? chance : 0)));
}

/**
 * The chances that a wager is true and that it is exact, if the seat on `turn` keeps the dice `kept`, and every
 * die that it cannot see is freshly rolled. `rules` are the keys of the MATCH line.
 */
export function odds(wager, turn, rules, kept = numbers(turn.dice)) {
  const weights = numbers(rules.weights);
  if (wager.verb === "CLAIM") return { true: chanceOfHand(rank(wager.text), kept, shares(weights)) };
  const others = (list) => list.filter((_, seat) => seat !== Number(turn.seat));
  const seen = [...kept, ...others(turn.shown?.split("/") ?? []).flatMap(numbers)];
  // A rival's loaded die may favour any face.
  const favouring = FACES.map((face) => shares(weights.map((weight, at) => (at + 1 === face ? weight * rules.loaded : weight))));
  const loadedDie = FACES.map((face) => sum(favouring.map((die) => die[face - 1])) / FACES.length);
  const loaded = Number(rules.loaded) ? others(numbers(turn.counts)).filter(Boolean).length : 0;
  const value = (die) => worth(die, wager, turn.wild === "yes");
  let totals = [...times(sum(seen.map(value)), 0), 1];
  for (let unseen = sum(numbers(turn.counts)) - seen.length; unseen > 0; unseen--) {
    const die = unseen > loaded ? shares(weights) : loadedDie;
    totals = range(0, totals.length + 5).map((at) => sum(FACES.map((face) => (totals[at - value(face)] ?? 0) * die[face - 1])));
  }
  const [short, enough] = [sum(totals.slice(0, wager.number)), sum(totals.slice(wager.number))];
  return { true: enough / (short + enough), exact: totals[wager.number] ?? 0 };
}
