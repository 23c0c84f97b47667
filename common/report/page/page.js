// Lays the report out. Outcomes arrive with the most severe first.

const outcomesByCase = grouped(data.outcomes, (outcome) => outcome.case);
const findings = data.outcomes.filter((outcome) => outcome.command);
const panels = new Map();

function caseLink(name, ...content) {
  if (!data.cases.some((entry) => entry.name === name)) return element("span", {}, ...content);
  return element("a", { href: `#${encodeURIComponent(name)}`, onclick: () => { panels.get(name).open = true; } }, ...content);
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

function openSection() {
  const open = data.outcomes.filter((outcome) => outcome.open);
  return open.length ? [element("h2", {}, "No verdict"),
    ...firstOf(open, 6, "without a verdict", (some) => some.map((outcome) => outcomeRow(outcome, "open", false)))] : [];
}

function warningsSection() {
  const lists = [...grouped(data.warnings, ([stack]) => stack)].flatMap(([stack, rows]) => [element("h3", {}, stack),
    element("ul", {}, ...rows.map(([, line]) => element("li", {}, line)))]);
  return lists.length ? [element("h2", {}, "Warnings and notes"), ...lists] : [];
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
  const rows = [...byRepro.keys()].sort().map((repro) => [repro, data.columns.map((_, index) => {
    const here = byRepro.get(repro).filter((outcome) => outcome.column === index);
    if (!here.length) return byRepro.get(repro).some((outcome) => outcome.base === index) ? faint("base") : "";
    const alike = here.filter((outcome) => outcome.verdict === here[0].verdict).length;
    const share = alike < here.length && !["pass", "same"].includes(here[0].verdict) ? element("small", {}, `${alike} of ${here.length}`) : "";
    return [caseLink(here[0].case, badge(here[0])), share];
  })]);
  // A single verdict would only repeat the answer.
  const cells = new Set(data.outcomes.map((outcome) => `${outcome.column} ${outcome.case.split("/")[0]}`));
  return cells.size > 1 ? [element("h2", {}, "Workloads by stack"), ...tablesByStack("workload", rows, 8)] : [];
}

function historyOf(series) {
  const points = series.points.map(unpack);
  const readout = element("small", {}, describePoint(points.at(-1), data.unit));
  const moves = series.moves.map((move) => element("p", {},
    `Moved ${move.ratio} (${move.interval}) on ${points[move.index].started.slice(0, 10)}: ${move.changes}.`));
  return element("div", {}, element("h3", {}, `Over time: ${labelOf(series.column)}`),
    historyChart(points, series.moves, data.unit, (point) => { readout.textContent = describePoint(point, data.unit); }),
    readout, ...moves);
}

function caseBody(entry) {
  const outcomes = outcomesByCase.get(entry.name) ?? [];
  const rows = entry.series.map((series) => {
    const own = outcomes.filter((outcome) => outcome.column === series.column);
    return [stackHeading(series.column), ...series.figures, own.find((outcome) => outcome.peak)?.peak ?? "-",
      own.find((outcome) => outcome.limit)?.limit ?? "-", series.remarks.map((remark) => element("small", {}, remark))];
  });
  const charts = [...grouped(entry.series, (series) => data.columns[series.column].hardware)].flatMap(([hardware, all]) => [
    element("div", {}, element("h3", {}, `Across stacks: ${data.metric} on ${hardware}`),
      versionsChart(all.map((series) => ({ label: labelOf(series.column), point: unpack(series.points.at(-1)), step: series.step })), data.unit)),
    ...all.filter((series) => series.points.length > 1).map(historyOf)]);
  const hasPlot = (outcome) => outcome.sides.some((side) => side.series.length);
  return [...outcomes.map((outcome, index) => outcomeRow(outcome, "outcome", index === 0 && outcome !== findings[0] && hasPlot(outcome))),
    table(["stack", "wall", "device", "first call", "memory", "of peak", "limit", ""], rows),
    element("div", { className: "charts" }, ...charts)];
}

function casePanel(entry, open) {
  const worst = outcomesByCase.get(entry.name)?.[0];
  const moves = entry.series.reduce((count, series) => count + series.moves.length, 0);
  panels.set(entry.name, fold({ id: entry.name, className: "case", open },
    [entry.name, " ", worst ? badge(worst) : "", faint(moves ? ` moved ${moves === 1 ? "once" : `${moves} times`}` : "")], () => caseBody(entry)));
  return panels.get(entry.name);
}

function casesSection() {
  const failing = new Set(findings.map((outcome) => outcome.case));
  const ordered = data.cases.toSorted((left, right) => failing.has(right.name) - failing.has(left.name));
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

document.title = `perfrepro: ${data.answer.sentence}`;
document.body.append(...answerSection(), ...findingsSection(), ...openSection(), ...warningsSection(), ...bisectionsSection(),
  ...explanationsSection(), ...gridSection(), ...casesSection(), ...environmentsSection(),
  element("p", { className: "faint" }, `Made by perfrepro ${data.version}.`));
