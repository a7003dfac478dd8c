// After Back, a browser restores what was typed into a form, beside rows that were listed without it.
addEventListener("pageshow", () => document.querySelectorAll("form[role=search]").forEach((form) => form.reset()));
