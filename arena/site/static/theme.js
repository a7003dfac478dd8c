// Light or dark follows the system until the visitor chooses. A plain script, to run before the first paint.
{
  const root = document.documentElement;
  const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
  const isDark = () => (root.dataset.theme ? root.dataset.theme === "dark" : systemIsDark.matches);
  const withStorage = (use) => {
    try {
      use(localStorage);
    } catch {
      // Storage is forbidden, so the choice lasts for this page only.
    }
  };

  withStorage((storage) => (root.dataset.theme = storage.getItem("arena-theme") ?? ""));
  addEventListener("DOMContentLoaded", () => {
    const button = document.getElementById("theme");
    button.hidden = false;
    button.ariaPressed = isDark();
    button.addEventListener("click", () => {
      root.dataset.theme = isDark() ? "light" : "dark";
      button.ariaPressed = isDark();
      withStorage((storage) => storage.setItem("arena-theme", root.dataset.theme));
    });
  });
}
