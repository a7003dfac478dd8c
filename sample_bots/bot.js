#!/usr/bin/env node
// A Liar's Dice bot, for Node 18 and later. Edit choose().
//
// A turn gives your dice, each seat's number of dice (counts), the bid to beat, whether ones are
// wild, the legal verbs (can), and the lowest legal quantity for each face (min). The arena's
// protocol.md has the rest.
//
// With no arguments the bot plays on standard input and output. Given HOST PORT [NAME] [POOL]
// [MATCHES] it plays over TCP, with the secret in ARENA_SECRET if that is set.
// Without MATCHES it plays until Ctrl-C, and comes back when the server restarts.
"use strict";

const NAME = "sample-js";

let joined = false; // The server has let us in, and has not sent us away.

/** Returns a move. A turn is like { dice: "1,3,3", bid: "2x4", can: "bid,raise,liar" }. */
function choose(turn) {
  const can = turn.can.split(",");
  if (!can.includes("bid")) {
    // A sum round, the common-hand game, or no higher bid is left.
    const enough = !can.includes("raise") || turn.history.split(",").length >= 3;
    return enough && can.includes("liar") ? "LIAR" : "RAISE";
  }

  const dice = turn.dice.split(",").map(Number);
  const unseen = turn.counts.split(",").reduce((sum, n) => sum + Number(n), 0) - dice.length;

  // How many more of this face we expect than were bid, in sixths of a die.
  const margin = ([quantity, face]) => {
    const matching = new Set(turn.wild === "yes" ? [face, 1] : [face]);
    const held = dice.filter((die) => matching.has(die)).length;
    return 6 * (held - quantity) + unseen * matching.size;
  };

  if (can.includes("liar") && margin(turn.bid.split("x").map(Number)) < -3) return "LIAR";
  const [quantity, face] = turn.min
    .split(",")
    .flatMap((low, index) => (low === "-" ? [] : [[Number(low), index + 1]]))
    .reduce((best, bid) => (margin(bid) > margin(best) ? bid : best));
  return `BID ${quantity} ${face}`;
}

/** Sends the opening lines, then answers each turn until the arena is done with us. */
async function play(input, output, opening) {
  const { createInterface } = await import("node:readline");
  output.write(opening);
  for await (const line of createInterface({ input })) {
    const [verb, ...pairs] = line.split(" #")[0].split(" ");
    if (verb === "TURN") {
      const turn = Object.fromEntries(pairs.map((pair) => pair.split("=")));
      output.write(`${choose(turn)} id=${turn.id}\n`);
    }
    if (verb === "ERROR" || verb === "BYE" || (verb === "WELCOME" && input === output)) console.error(line);
    if (verb === "WELCOME") joined = true;
    if (verb === "DONE" || verb === "BYE") {
      joined &&= pairs.includes("code=shutdown");
      break;
    }
  }
  input.destroy();
}

async function main([host, port, name = NAME, pool = "", matches]) {
  if (!host) return play(process.stdin, process.stdout, `HELLO ${NAME}\nPLAY\n`);
  if (!port) {
    console.error("arguments: HOST PORT [NAME] [POOL] [MATCHES]");
    process.exit(1);
  }
  const secret = process.env.ARENA_SECRET;
  const hello = `HELLO ${name}${secret ? ` secret=${secret}` : ""}`;
  const queue = `PLAY ${pool}${matches ? ` matches=${matches}` : ""}`;
  // import(), unlike require(), works whatever "type" a nearby package.json sets.
  const { connect } = await import("node:net");
  for (;;) {
    const socket = connect({ host, port, noDelay: true }).on("error", () => {});
    await play(socket, socket, `${hello}\n${queue}\n`).catch((error) => {
      if (error !== socket.errored) throw error;
      if (joined) return;
      console.error(`cannot connect to ${host}:${port}: ${error.code}`);
      process.exit(1);
    });
    if (matches || !joined) return;
    console.error("the server is away; trying again");
    await new Promise((resolve) => setTimeout(resolve, 2000));
  }
}

main(process.argv.slice(2));
