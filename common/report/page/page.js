// Lays the report out. Outcomes arrive with the most severe first.

const panels = new Map();
const filter = { name: "", column: "", verdict: "" };
// What the filter lets through.
let outcomes, outcomesByCase, findings;

const fits = (name, column) => name.toLowerCase().includes(filter.name.toLowerCase()) && ["", String(column)].includes(filter.column);
const isShown = (entry, verdict) => fits(entry.case, entry.column) && ["", verdict].includes(filter.verdict);
const pointsOf = (series) => JSON.parse(series.points_json).map(unpack);
const changesOf = (name) => data.changes.filter((change) => change.case === name && fits(name, change.column));

function caseLink(name, ...content) {
  if (!data.cases.some((entry) => entry.name === name)) return element("span", {}, ...content);
  return element("a", { href: `#${encodeURIComponent(name)}`, onclick: () => panels.get(name)?.setAttribute("open", "") }, ...content);
}

function answerSection() {
  const { verdict, sentence, details } = data.answer;
  return [element("header", { className: `answer ${verdict}` }, element("h1", {}, sentence), ...details.map((line) => element("p", {}, line))),
    element("p", { className: "faint" }, data.headline)];
}

/** Each verdict shows its own first few, so that many regressions cannot push the undecided away. */
function findingsList() {
  return [element("h2", {}, findings.some((outcome) => outcome.leans) ? "Regressions, failures and cases that lean slow" : "Regressions and failures"),
    ...[...grouped(findings, (outcome) => outcome.verdict)].flatMap(([verdict, all]) => firstOf(all, 4, `with the verdict ${verdict}`,
      (some) => some.map((outcome) => outcomeRow(outcome, "finding", false))))];
}

/** The worst finding's evidence is on show. It follows the list, which it would otherwise split. */
function findingsSection() {
  const [worst] = findings;
  if (!worst) return [];
  if (findings.length === 1) return [outcomeRow(worst, "finding", true)];
  return [...findingsList(), element("h2", {}, worst.case, faint(" on ", ...sidesInWords(worst))), ...outcomeBody(worst)];
}

function changeInWords({ kind, ratio, when, differences, status, reason }) {
  return `A ${kind} of ${ratio} ${when}: ${differences}. It is marked “${status}”${reason && `: ${reason}`}.`;
}

function changesSection() {
  const open = data.changes.filter((change) => change.status === "unanswered" && isShown(change, "unanswered"));
  const row = (change) => element("div", { className: "change" }, element("b", {}, caseLink(change.case, change.case)), " on ", stackName(change.column),
    `: a ${change.kind} of `, element("b", {}, change.ratio), ` ${change.when}; ${change.differences}.`, change.command ? element("pre", {}, change.command) : "");
  return open.length ? [element("h2", {}, "Unanswered slowdowns in the history"), ...firstOf(open, 6, "slowdowns", (some) => some.map(row))] : [];
}

function retiredSection() {
  const retired = data.retired.filter((outcome) => isShown(outcome, outcome.verdict));
  const rows = retired.map((outcome) => [outcome.case, stackHeading(outcome.column), outcome.started.slice(0, 10), outcome.verdict]);
  const names = new Set(retired.map((outcome) => outcome.case));
  return rows.length ? [fold({ className: "more retired" }, `No longer run: ${rows.length}`, () => [table(["case", "stack", "last run", "verdict then"], rows),
    ...data.cases.filter((entry) => names.has(entry.name) && isRetired(entry.name)).map((entry) => casePanel(entry, false))])] : [];
}

function openSection() {
  const open = outcomes.filter((outcome) => outcome.open);
  return open.length ? [element("h2", {}, "No verdict"),
    ...firstOf(open, 6, "without a verdict", (some) => some.map((outcome) => outcomeRow(outcome, "open", false)))] : [];
}

function gridSection() {
  const byRepro = grouped(outcomes, (outcome) => outcome.case.split("/")[0]);
  const rows = [...byRepro.keys()].sort().map((repro) => [repro, data.columns.map((_, index) => {
    const here = byRepro.get(repro).filter((outcome) => outcome.column === index);
    if (!here.length) return byRepro.get(repro).some((outcome) => outcome.base === index) ? faint("base") : "";
    const alike = here.filter((outcome) => outcome.verdict === here[0].verdict).length;
    const share = alike < here.length && !["pass", "same"].includes(here[0].verdict) ? element("small", {}, `${alike} of ${here.length}`) : "";
    return [caseLink(here[0].case, badge(here[0])), share];
  })]);
  // A single verdict would only repeat the answer.
  const cells = new Set(outcomes.map((outcome) => `${outcome.column} ${outcome.case.split("/")[0]}`));
  return cells.size > 1 ? [element("h2", {}, "Workloads by stack"), ...tablesByStack("workload", rows, 8)] : [];
}

function phasesOf(series, runs) {
  const phases = Object.entries(series.phases).map(([name, times]) => [name.replaceAll("_", " "), times]);
  const legend = phases.flatMap(([name], index) => [element("span", { style: `color: ${colourOf(index)}` }, "■"), ` ${name} `]);
  return phases.length ? [element("h3", {}, "Its phases over time"), phasesChart(phases, runs), element("small", {}, ...legend)] : [];
}

function historyOf(name, series) {
  const points = pointsOf(series);
  if (points.length < 2) return "";
  const changes = changesOf(name).filter((change) => change.column === series.column);
  const readout = element("small", {}, describePoint(points.at(-1), data.unit));
  return element("div", {}, element("h3", {}, `Over time: ${labelOf(series.column)}`),
    historyChart(points, changes, data.unit, (point) => { readout.textContent = describePoint(point, data.unit); }),
    readout, ...changes.map((change) => element("p", {}, changeInWords(change))), ...phasesOf(series, points.length));
}

function caseBody(entry) {
  const verdicts = outcomesByCase.get(entry.name) ?? [];
  const shown = entry.series.filter((series) => fits(entry.name, series.column));
  const rows = shown.map((series) => {
    const own = verdicts.filter((outcome) => outcome.column === series.column);
    return [stackHeading(series.column), ...series.figures, own.find((outcome) => outcome.peak)?.peak ?? "-",
      own.find((outcome) => outcome.limit)?.limit ?? "-", series.remarks.map((remark) => element("small", {}, remark))];
  });
  const charts = [...grouped(shown, (series) => data.columns[series.column].hardware)].flatMap(([hardware, all]) => [
    element("div", {}, element("h3", {}, `Across stacks: ${data.metric} on ${hardware}`),
      versionsChart(all.map((series) => ({ label: labelOf(series.column), point: pointsOf(series).at(-1), step: series.step })), data.unit)),
    ...all.map((series) => historyOf(entry.name, series))]);
  const hasPlot = (outcome) => outcome.sides.some((side) => side.series.length);
  return [...verdicts.map((outcome, index) => outcomeRow(outcome, "outcome", index === 0 && outcome !== findings[0] && hasPlot(outcome))),
    table(["stack", "wall", "device", "first call", "memory", "of peak", "limit", ""], rows),
    element("div", { className: "charts" }, ...charts)];
}

function casePanel(entry, open) {
  const worst = outcomesByCase.get(entry.name)?.[0];
  const moves = changesOf(entry.name).length;
  panels.set(entry.name, fold({ id: entry.name, className: "case", open },
    [entry.name, " ", worst ? badge(worst) : "", faint(moves ? ` changed ${moves === 1 ? "once" : `${moves} times`}` : "")], () => caseBody(entry)));
  return panels.get(entry.name);
}

const [runningCases, retiredCases] = [data.outcomes, data.retired].map((all) => new Set(all.map((outcome) => outcome.case)));
const isRetired = (name) => retiredCases.has(name) && !runningCases.has(name);

function casesSection() {
  const unanswered = data.changes.filter((change) => change.status === "unanswered" && isShown(change, "unanswered"));
  const failing = new Set([...findings, ...unanswered].map((entry) => entry.case));
  const isListed = ({ name, series }) => filter.verdict ? outcomesByCase.has(name) || failing.has(name)
    : !isRetired(name) && series.some(({ column }) => fits(name, column));
  const ordered = data.cases.filter(isListed).toSorted((left, right) => failing.has(right.name) - failing.has(left.name));
  if (!ordered.length) return [];
  return [element("h2", {}, "Cases"),
    element("p", { className: "faint" }, "Blue: the median and its quartiles. Grey: one process each. Dashed: the limit. Amber: a confirmed step from the row above, or from earlier runs."),
    ...ordered.map((entry, index) => casePanel(entry, index < Math.min(3, Math.max(1, failing.size))))];
}

function environmentsSection() {
  if (!data.columns.length) return [];
  const tablesOf = (rows) => tablesByStack("", rows.map(([key, ...values]) => [key, values.map((value) => value || "-")]), 5);
  const { differing, alike } = data.environments;
  return [element("h2", {}, "Stacks"),
    table(["label", "as written", "loaded"], data.columns.map((column, index) => [stackHeading(index), column.stack, column.loaded])),
    ...(differing.length ? [element("h3", {}, "What differs between them"), ...firstOf(differing, 12, "that differ", tablesOf)] : []),
    fold({ className: "more" }, `${alike.length} recorded values${data.columns.length > 1 ? " that do not differ" : ""}`, () => [table([], alike)])];
}

const filtered = element("main", {});

function drawFiltered() {
  outcomes = data.outcomes.filter((outcome) => isShown(outcome, outcome.verdict));
  outcomesByCase = grouped(outcomes, (outcome) => outcome.case);
  findings = outcomes.filter((outcome) => outcome.command);
  const parts = [...findingsSection(), ...changesSection(), ...openSection(), ...drawBlocks(data.sections),
    ...gridSection(), ...casesSection(), ...retiredSection()];
  filtered.replaceChildren(...(parts.length ? parts : [element("p", {}, "No case fits these filters.")]));
}

function filterBar() {
  const bound = (key, tag, properties, ...children) => element(tag,
    { ...properties, name: key, oninput: (event) => { filter[key] = event.target.value; drawFiltered(); } }, ...children);
  const choice = (key, all, options) => bound(key, "select", { ariaLabel: all }, element("option", { value: "" }, all),
    ...options.map(([value, text]) => element("option", { value }, text)));
  const verdicts = new Set([...data.outcomes, ...data.retired].map((outcome) => outcome.verdict));
  if (data.changes.some((change) => change.status === "unanswered")) verdicts.add("unanswered");
  return data.outcomes.length + data.retired.length < 2 ? "" : element("nav", {},
    bound("name", "input", { type: "search", placeholder: "Case", ariaLabel: "Case" }),
    choice("column", "All stacks", data.columns.map(({ label, hardware }, index) => [index, hardwareVaries ? `${label} on ${hardware}` : label])),
    choice("verdict", "All verdicts", [...verdicts].map((verdict) => [verdict, verdict])));
}

document.title = `perfrepro: ${data.answer.sentence}`;
drawFiltered();
document.body.append(...answerSection(), filterBar(), filtered, ...environmentsSection(),
  element("p", { className: "faint" }, `Made by perfrepro ${data.version}.`));
