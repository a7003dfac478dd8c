// <local-time><time datetime="…">…</time></local-time> shows a time in the visitor's own zone, and names that.
// As an element of its own, it also takes effect in a part of the page that has just been refreshed.
const FORMAT = { weekday: "short", year: "numeric", month: "short", day: "numeric", hour: "numeric", minute: "2-digit", timeZoneName: "short" };

customElements.define("local-time", class extends HTMLElement {
  connectedCallback() {
    const time = this.querySelector("time");
    time.textContent = new Date(time.dateTime).toLocaleString(undefined, FORMAT);
  }
});
