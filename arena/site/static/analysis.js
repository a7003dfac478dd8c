// Fetches an entry's analysis once its page is on show, as making one can take a second.
const link = document.querySelector("[data-analysis]");
const status = link.nextElementSibling;

// Unlike fetch, this parses the page itself, so no script ever turns text into markup.
const request = new XMLHttpRequest();
request.open("GET", link.href);
request.responseType = "document";
request.onloadend = () => {
  const section = request.response?.getElementById("analysis");
  if (section) return link.closest("section").replaceWith(section);
  link.hidden = false;
  status.textContent = "The site could not do that just now.";
};
request.send();
link.hidden = true;
status.textContent = "Looking through its matches…";
