// Keeps the marked parts of the page current, except while the visitor is using them.
const { freshFrom = location.pathname, freshMs = 5000 } = document.querySelector("[data-fresh-from]")?.dataset ?? {};
const EVERY_MS = Number(freshMs);
const PATIENCE_MS = 5000;

function swapIn(page) {
  if (page.querySelector(".sign-in")) return location.assign(freshFrom); // The session has ended.
  const fresh = new Map([...page.querySelectorAll("[data-fresh]")].map((part) => [part.dataset.fresh, part]));
  for (const part of document.querySelectorAll("[data-fresh]")) {
    const next = fresh.get(part.dataset.fresh);
    if (next && !part.matches(":focus-within, :has(a:hover)") && !part.isEqualNode(next)) part.replaceWith(next);
  }
}

setInterval(() => {
  if (document.hidden) return;
  // Unlike fetch, this parses the page itself, so no script ever turns text into markup.
  const request = new XMLHttpRequest();
  request.open("GET", freshFrom);
  request.responseType = "document";
  request.timeout = PATIENCE_MS;
  request.onload = () => request.response && swapIn(request.response);
  request.send();
}, EVERY_MS);
