// Small pieces of the picture. Text only ever becomes text nodes.
const SVG = "http://www.w3.org/2000/svg";

export const byId = (id) => document.getElementById(id);

/** A path of the site's, which may itself lie under a path. */
export const link = (path) => new URL(`..${path}`, import.meta.url).href;

/** Children may be nodes, text or lists of them; `false`, `null` and `undefined` are left out. */
export function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  return fill(node, ...children);
}

export function fill(node, ...children) {
  node.replaceChildren(...children.flat().filter((child) => child !== false && child != null));
  return node;
}

export function sprite(name, className) {
  const picture = document.createElementNS(SVG, "svg");
  picture.appendChild(document.createElementNS(SVG, "use")).setAttribute("href", `#${name}`);
  picture.setAttribute("class", className);
  picture.ariaHidden = true;
  return picture;
}

/** Face 0 is a die that the viewer may not see. */
export function drawDie(face, className = "") {
  const die = sprite(`die-${face}`, `die ${className}`);
  die.dataset.face = face;
  return die;
}

export function labelled(node, label) {
  node.role = "img";
  node.ariaLabel = label;
  return node;
}

export function drawBid({ words, number, dice = [] }) {
  const sign = (text) => element("small", "", text);
  const parts = number == null ? [] : dice.length ? [`${number}`, sign("×")] : [sign("sum"), `${number}`];
  return labelled(element("span", `bid ${number == null ? "claim" : ""}`, parts, dice.map((face) => drawDie(face))), words);
}

/** What a move that is no bid says, in a word or two. */
function cry(scene) {
  const words = { liar: "Liar!", exact: "Exact!", accept: "Accept", fault: "Fault", leave: "Leaves" };
  return scene.type === "reroll" ? `Reroll ${scene.rerolled}` : words[scene.type];
}

/** A move, for a bubble or a list. */
export function drawMove(scene) {
  return cry(scene) ?? [drawBid(scene.bid), scene.rerolled && element("small", "rerolled", `rerolls ${scene.rerolled}`)];
}

/** A seat's short name, with the whole one on hover. */
export function drawName({ players, labels }, seat) {
  return Object.assign(element("bdi", "", labels[seat]), { title: players[seat] });
}

/** Removes one die of this face, and says whether there was one. */
export const take = (dice, face) => dice.includes(face) && dice.splice(dice.indexOf(face), 1).length > 0;

export function without(dice, others) {
  const left = [...dice];
  others.forEach((face) => take(left, face));
  return left;
}

/** Only a certainty is 0% or 100%. */
export function percent(chance) {
  const rounded = Math.round(chance * 100);
  if (rounded === 0 && chance > 0) return "<1%";
  return rounded === 100 && chance < 1 ? ">99%" : `${rounded}%`;
}

export const isBluff = (scene) => scene.type === "bid" && scene.odds < 0.5;
export const isMove = (scene) => scene.type === "bid" || cry(scene) !== undefined;
