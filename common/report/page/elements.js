// The page's data, and the pieces that every section is made of. Text always goes in as text nodes.

const data = JSON.parse(document.getElementById("data").textContent);

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

/** Any cell may break, so that no table is wider than the page, except one as short as a figure. */
function table(headings, rows) {
  const isShort = (cell) => typeof cell === "string" && cell.length <= 12;
  const row = (tag, cells) => element("tr", {},
    ...cells.map((cell) => element(tag, isShort(cell) ? { className: "short" } : {}, ...[cell].flat())));
  return element("table", {}, ...(headings.length ? [row("th", headings)] : []), ...rows.map((cells) => row("td", cells)));
}

/** The blocks of document.hpp. The page's own title is the one h1. */
function drawBlocks(blocks) {
  return blocks.flatMap(({ title, level, text, headings, rows, lines, code }) => [
    title && element(`h${level - 1}`, {}, title), text && element("p", {}, text), rows.length ? table(headings, rows) : "",
    lines.length ? element("ul", {}, ...lines.map((line) => element("li", {}, line))) : "", code && element("pre", {}, code)]);
}

/** A table with a column for each stack, cut into several of equal width if there are over `most`. */
function tablesByStack(corner, rows, most) {
  const count = Math.ceil(data.columns.length / most);
  const size = Math.ceil(data.columns.length / count);
  return Array.from({ length: count }, (_, part) => {
    const cut = (cells) => cells.slice(part * size, (part + 1) * size);
    return table([corner, ...cut(data.columns.map((_, index) => stackHeading(index)))], rows.map(([name, cells]) => [name, ...cut(cells)]));
  });
}

/** Its body is drawn when it is first opened: a year of history has hundreds of charts. */
function fold(properties, summary, bodyOf) {
  const node = element("details", properties, element("summary", {}, ...[summary].flat()));
  const draw = () => { if (node.open && node.children.length === 1) node.append(...bodyOf()); };
  node.addEventListener("toggle", draw);
  draw();
  return node;
}

/** Draws the first `most` items, and folds the others away if they are more than a few. */
function firstOf(items, most, noun, draw) {
  if (items.length <= most + 2) return draw(items);
  return [...draw(items.slice(0, most)), fold({ className: "more" }, `${items.length - most} more ${noun}`, () => draw(items.slice(most)))];
}

function grouped(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    if (!groups.has(keyOf(item))) groups.set(keyOf(item), []);
    groups.get(keyOf(item)).push(item);
  }
  return groups;
}

const faint = (...content) => element("span", { className: "faint" }, ...content);
const badge = (outcome) => element("span", { className: `verdict ${outcome.verdict}`, title: outcome.reason }, outcome.verdict);
const labelOf = (index) => data.columns[index].label;
const hardwareVaries = new Set(data.columns.map((column) => column.hardware)).size > 1;

function stackName(index) {
  const column = data.columns[index];
  return element("span", { className: "stack", title: `${column.stack}\n${column.loaded}` }, column.label);
}

const stackHeading = (index) => [stackName(index), hardwareVaries ? element("small", {}, data.columns[index].hardware || "did not run") : ""];
