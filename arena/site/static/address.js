// A proxy may not tell the site that it speaks HTTPS. A command on its pages must still not send a secret in the clear.
import { link } from "./draw.js";

const printed = document.querySelector("script[data-url]").dataset.url;
for (const command of location.protocol === "https:" ? document.querySelectorAll("pre, pre kbd") : []) {
  if (!command.children.length) command.textContent = command.textContent.replace(printed, link("/").slice(0, -1));
}
