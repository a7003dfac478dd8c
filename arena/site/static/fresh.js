// Keeps the marked parts of the page current, except while the visitor is using them, and says when it cannot.
const EVERY_MS = 5000;
const AWAITED_EVERY_MS = 1000;
const SOURCE = document.querySelector("[data-fresh-from]")?.dataset.freshFrom ?? location.pathname;
let updated = new Date();

function sayStale() {
  const time = updated.toLocaleTimeString([], { timeStyle: "short" });
  document.getElementById("outage").textContent = `The site is not answering. This page is as it was at ${time}.`;
}

function swapIn(page) {
  if (page?.querySelector(".sign-in")) return location.assign(SOURCE); // The session has ended.
  if (!page?.querySelector("main [data-fresh]")) return sayStale(); // An error page, ours or a proxy's.
  updated = new Date();
  const fresh = new Map([...page.querySelectorAll("[data-fresh]")].map((part) => [part.dataset.fresh, part]));
  for (const part of document.querySelectorAll("[data-fresh]")) {
    const next = fresh.get(part.dataset.fresh);
    if (next && !part.matches(":focus-within, :has(a:hover)") && !part.isEqualNode(next)) part.replaceWith(next);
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
