// Keeps the marked parts of the page current, except while the visitor is using them, and says when it cannot.
const EVERY_MS = 5000;
const AWAITED_EVERY_MS = 1000;
const SOURCE = document.querySelector("[data-fresh-from]")?.dataset.freshFrom ?? location.pathname;
const served = new Map(); // Each part as it last came, before any script changed it.
let updated = new Date();

function say(words) {
  document.getElementById("outage").textContent = words;
}

function sayStale() {
  const time = updated.toLocaleTimeString([], { timeStyle: "short" });
  say(`The site is not answering. This page is as it was at ${time}.`);
}

function swapIn(page) {
  const [mine, theirs] = [document, page].map((each) => each?.querySelector("[data-fresh-for]")?.dataset.freshFor);
  if (page?.querySelector(".sign-in")) return location.assign(SOURCE); // The session has ended.
  if (mine && theirs && theirs !== mine) return say(`This page is for ${mine}, and you have since signed in as ${theirs}.`);
  if (!page?.querySelector("main [data-fresh]")) return sayStale(); // An error page, ours or a proxy's.
  updated = new Date();
  const fresh = new Map([...page.querySelectorAll("[data-fresh]")].map((part) => [part.dataset.fresh, part]));
  for (const part of document.querySelectorAll("[data-fresh]")) {
    const next = fresh.get(part.dataset.fresh);
    if (!next || part.matches(":focus-within, :has(a:hover)") || next.isEqualNode(served.get(part.dataset.fresh) ?? part)) continue;
    served.set(part.dataset.fresh, next.cloneNode(true));
    part.replaceWith(next);
  }
}

function refresh() {
  if (document.hidden) return;
  // Unlike fetch, this parses the page itself, so no script ever turns text into markup.
  const request = new XMLHttpRequest();
  request.open("GET", SOURCE);
  request.responseType = "document";
  request.timeout = 2 * EVERY_MS;
  request.onload = () => swapIn(request.response);
  request.onerror = request.ontimeout = sayStale;
  request.send();
}

setInterval(refresh, EVERY_MS);
document.addEventListener("visibilitychange", refresh);
setInterval(() => document.querySelector("[data-awaited]") && refresh(), AWAITED_EVERY_MS);
