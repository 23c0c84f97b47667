// Lays the report out. Outcomes arrive with the most severe first.

const data = JSON.parse(document.getElementById("data").textContent);

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function table(headings, rows) {
  const row = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, ...[cell].flat())));
  return element("div", { className: "scroll" },
    element("table", {}, row("th", headings), ...rows.map((cells) => row("td", cells))));
}

function grouped(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    if (!groups.has(keyOf(item))) groups.set(keyOf(item), []);
    groups.get(keyOf(item)).push(item);
  }
  return groups;
}

const badge = (outcome) => element("span", { className: `verdict ${outcome.verdict}`, title: outcome.reason }, outcome.verdict);
const stackOf = (index) => data.columns[index].stack;
const heading = (column) => [column.stack, element("small", { title: column.loaded }, column.hardware || "did not run")];
const outcomesByCase = grouped(data.outcomes, (outcome) => outcome.case);
const findings = data.outcomes.filter((outcome) => outcome.command);
const openOutcomes = data.outcomes.filter((outcome) => outcome.open);
const panels = new Map();

function caseLink(name, ...content) {
  if (!data.cases.some((entry) => entry.name === name)) return element("span", {}, ...content);
  return element("a", { href: `#${encodeURIComponent(name)}`, onclick: () => { panels.get(name).open = true; } }, ...content);
}

function findingsSection() {
  const entries = findings.map((outcome) => element("div", { className: "finding" },
    element("p", {}, badge(outcome), " ", element("b", {}, caseLink(outcome.case, outcome.case)),
      ` on ${stackOf(outcome.column)}${outcome.base ? ` against ${outcome.base}` : ""} `,
      element("span", { className: "faint" }, `${data.columns[outcome.column].hardware} ${outcome.started.slice(0, 10)}`)),
    element("p", {}, outcome.reason), element("pre", {}, outcome.command)));
  return [element("h2", {}, "Regressions and failures"),
    ...(entries.length ? entries : [element("p", {}, openOutcomes.length ? "None was found, but the cases below have no verdict." : "None among the latest results.")])];
}

function openSection() {
  const rows = openOutcomes.map((outcome) => [caseLink(outcome.case, outcome.case),
    `${stackOf(outcome.column)}${outcome.base ? ` against ${outcome.base}` : ""}`, badge(outcome), outcome.reason]);
  return rows.length ? [element("h2", {}, "No verdict"), table(["case", "stack", "verdict", "why"], rows)] : [];
}

function warningsSection() {
  return data.warnings.length ? [element("h2", {}, "Warnings and notes"), table(["stack", "remark"], data.warnings)] : [];
}

function explanationsSection() {
  const drawn = (block) => [element("h3", {}, block.title),
    block.rows.length ? table(block.headings.map((text) => text.replace(/^>/, "")), block.rows) : "",
    ...block.lines.map((line) => element("p", {}, line)), block.python ? element("pre", {}, block.python) : ""];
  return data.explanations.flatMap((explanation) => [element("h2", {}, "Explanation"),
    element("p", {}, explanation.summary), ...explanation.blocks.flatMap(drawn)]);
}

function bisectionsSection() {
  return data.bisections.flatMap((bisection) => [element("h2", {}, "Bisection"), element("p", {}, bisection.summary),
    element("pre", {}, bisection.points), ...bisection.notes.map((note) => element("p", { className: "faint" }, note))]);
}

function gridSection() {
  const byRepro = grouped(data.outcomes, (outcome) => outcome.case.split("/")[0]);
  const rows = [...byRepro.keys()].sort().map((repro) => [repro, ...data.columns.map((_, index) => {
    const here = byRepro.get(repro).filter((outcome) => outcome.column === index);
    if (!here.length) return "";
    const alike = here.filter((outcome) => outcome.verdict === here[0].verdict).length;
    const share = alike < here.length && !["pass", "same"].includes(here[0].verdict) ? element("span", { className: "faint" }, ` ${alike} of ${here.length}`) : "";
    return [caseLink(here[0].case, badge(here[0])), share];
  })]);
  return rows.length ? [element("h2", {}, "Repros by stack"), table(["repro", ...data.columns.map(heading)], rows)] : [];
}

function historyOf(series) {
  const points = series.points.map(unpack);
  const readout = element("small", {}, describePoint(points.at(-1), data.unit));
  const moves = series.moves.map((move) => element("p", {},
    `Moved ${move.ratio} (${move.interval}) on ${points[move.index].started.slice(0, 10)}: ${move.changes}.`));
  return element("div", {}, element("h3", {}, `Over time: ${stackOf(series.column)}`),
    historyChart(points, series.moves, data.unit, (point) => { readout.textContent = describePoint(point, data.unit); }),
    readout, ...moves);
}

function caseBody(entry) {
  const outcomes = outcomesByCase.get(entry.name) ?? [];
  const rows = entry.series.map((series) => {
    const own = outcomes.filter((outcome) => outcome.column === series.column);
    return [heading(data.columns[series.column]), ...series.figures, own.find((outcome) => outcome.peak)?.peak ?? "-",
      own.find((outcome) => outcome.limit)?.limit ?? "-",
      [...own.map((outcome) => element("div", {}, badge(outcome),
        ` ${outcome.base ? `against ${outcome.base}: ` : ""}${outcome.command && !outcome.base ? "" : outcome.reason}`)),
      ...series.remarks.map((remark) => element("small", {}, remark))]];
  });
  const charts = [...grouped(entry.series, (series) => data.columns[series.column].hardware)].flatMap(([hardware, all]) => [
    element("div", {}, element("h3", {}, `Across stacks: ${data.metric} on ${hardware}`),
      versionsChart(all.map((series) => ({ label: stackOf(series.column), point: unpack(series.points.at(-1)), step: series.step })), data.unit)),
    ...all.filter((series) => series.points.length > 1).map(historyOf)]);
  return [element("div", { className: "figures" }, table(["stack", "wall", "device", "first call", "memory", "of peak", "limit", "verdict"], rows)),
    element("div", { className: "charts" }, ...charts)];
}

/** A case is drawn when it is first opened: a year of history has hundreds of charts. */
function casePanel(entry, isOpen) {
  const worst = outcomesByCase.get(entry.name)?.[0];
  const moves = entry.series.reduce((count, series) => count + series.moves.length, 0);
  const panel = element("details", { id: entry.name, open: isOpen }, element("summary", {}, entry.name, " ", worst ? badge(worst) : "",
    element("span", { className: "faint" }, moves ? ` moved ${moves === 1 ? "once" : `${moves} times`}` : "")));
  const draw = () => { if (panel.open && panel.children.length === 1) panel.append(...caseBody(entry)); };
  panel.addEventListener("toggle", draw);
  draw();
  panels.set(entry.name, panel);
  return panel;
}

function casesSection() {
  const failing = new Set(findings.map((outcome) => outcome.case));
  const ordered = data.cases.toSorted((left, right) => failing.has(right.name) - failing.has(left.name));
  if (!ordered.length) return [];
  return [element("h2", {}, "Cases"),
    element("p", { className: "faint" }, "Blue: the median and its interval. Grey: one process each. Dashed: the limit. Amber: a confirmed step from the row above, or from earlier runs."),
    ...ordered.map((entry, index) => casePanel(entry, index < Math.min(3, Math.max(1, failing.size))))];
}

function environmentsSection() {
  const tableOf = (rows) => table(["", ...data.columns.map(heading)],
    Object.entries(rows).map(([key, values]) => [key, ...values.map((value) => value || "-")]));
  if (!data.columns.length) return [];
  const differs = Object.keys(data.differences).length > 0;
  return [element("h2", {}, "What differs between the environments"),
    differs ? tableOf(data.differences) : element("p", {}, "Nothing that was recorded."),
    element("details", {}, element("summary", {}, "Everything recorded"), tableOf(data.environments))];
}

document.body.append(element("h1", {}, "perfrepro report"), element("p", { className: "faint" }, data.headline),
  ...findingsSection(), ...openSection(), ...warningsSection(), ...explanationsSection(), ...bisectionsSection(), ...gridSection(),
  ...casesSection(), ...environmentsSection(),
  element("p", { className: "faint" }, `Made by perfrepro ${data.version}.`));
