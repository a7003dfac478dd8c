// <local-time><time datetime="…">…</time></local-time> shows a time in the visitor's own zone, and names that.
// As an element of its own, it also takes effect in a part of the page that has just been refreshed.
const SHORT = { year: "numeric", month: "short", day: "numeric", hour: "numeric", minute: "2-digit", timeZoneName: "short" };
const LONG = { weekday: "short", ...SHORT };

customElements.define("local-time", class extends HTMLElement {
  connectedCallback() {
    const time = this.querySelector("time");
    time.textContent = new Date(time.dateTime).toLocaleString(undefined, "short" in this.dataset ? SHORT : LONG);
  }
});
