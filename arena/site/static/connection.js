// A visitor's connection to the lobby: the protocol's lines over the site's WebSocket, made again whenever it drops.
import { link } from "./draw.js";

const ANSWER_MS = 5000;
const LONGEST_RETRY_MS = 5000;

/** `VERB key=value # comment` as an object. */
export function parseLine(text) {
  const [words, ...comment] = text.split(" # ");
  const [verb, ...pairs] = words.split(" ");
  return { ...Object.fromEntries(pairs.map((pair) => pair.split("="))), verb, comment: comment.join(" # ") };
}

export class Connection {
  #socket;
  #timer;
  #retryMs = 250;
  #secret;
  #hear;

  /** `hear` is given each line, and one with the verb LOST when the connection drops. PONG follows each sign-in. */
  constructor(secret, hear) {
    this.#secret = secret;
    this.#hear = hear;
    this.#open();
    // A phone that has slept may hold a socket that is long dead.
    document.addEventListener("visibilitychange", () => document.hidden || this.send("PING"));
    addEventListener("online", () => this.send("PING"));
  }

  /** Every line that this page sends has an answer, so silence means that the connection is lost. */
  send(text) {
    if (this.#socket?.readyState !== WebSocket.OPEN) return;
    this.#socket.send(text);
    this.#after(ANSWER_MS, () => this.#retry());
  }

  close() {
    clearTimeout(this.#timer);
    this.#socket = void Object.assign(this.#socket, { onopen: null, onmessage: null, onclose: null }).close();
  }

  #open() {
    this.#socket = Object.assign(new WebSocket(link("/ws").replace("http", "ws")), {
      onopen: () => this.send(`HELLO visitor guest=yes secret=${this.#secret}\nPING`),
      onclose: () => this.#retry(),
      onmessage: ({ data }) => {
        clearTimeout(this.#timer);
        const line = parseLine(data);
        if (line.verb === "WELCOME") this.#retryMs = 250;
        this.#hear(line);
      },
    });
    this.#after(3 * ANSWER_MS, () => this.#retry());
  }

  #retry() {
    this.close();
    this.#hear({ verb: "LOST" });
    this.#after(this.#retryMs, () => this.#open());
    this.#retryMs = Math.min(2 * this.#retryMs, LONGEST_RETRY_MS);
  }

  #after(ms, action) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(action, ms);
  }
}
