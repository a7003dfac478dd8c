// Keeps the marked parts of the page current, except while the visitor is using them.
const EVERY_MS = 5000;
const AWAITED_EVERY_MS = 1000;
const SOURCE = document.querySelector("[data-fresh-from]")?.dataset.freshFrom ?? location.pathname;

function swapIn(page) {
  if (page.querySelector(".sign-in")) return location.assign(SOURCE); // The session has ended.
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
  request.timeout = EVERY_MS;
  request.onload = () => request.response && swapIn(request.response);
  request.send();
}

setInterval(refresh, EVERY_MS);
setInterval(() => document.querySelector("[data-awaited]") && refresh(), AWAITED_EVERY_MS);
