// What one verdict rests on: each side's figures, its time by step, and what differed.

const PHASE_WORDS = new Map([["waiting_for_data", "waiting for data"], ["rest", "the rest"], ["start_up", "start-up"]]);

const isCompared = (outcome) => outcome.base !== undefined;

/** "new against old", with the base's case if it is another one. */
function sidesInWords(outcome) {
  const where = hardwareVaries ? element("small", {}, data.columns[outcome.column].hardware) : "";
  if (!isCompared(outcome)) return [stackName(outcome.column), where];
  return [stackName(outcome.column), faint(" against "), outcome.base_case ? `${outcome.base_case} on ` : "", stackName(outcome.base), where];
}

function namesOfSides(outcome) {
  if (!isCompared(outcome)) return [labelOf(outcome.column)];
  const stacks = [labelOf(outcome.base), labelOf(outcome.column)];
  if (stacks[0] !== stacks[1]) return outcome.base_case ? [`${outcome.base_case} on ${stacks[0]}`, `${outcome.case} on ${stacks[1]}`] : stacks;
  return outcome.base_case ? [outcome.base_case, outcome.case] : ["base", "candidate"];
}

function figuresTable(sides, names, noun) {
  const row = (title, values, unit, hasChange) => {
    if (values.every((value) => value === undefined)) return [];
    const change = values[1] - values[0];
    return [[title, ...values.map((value) => value === undefined ? "-" : figure(value, unit)),
      ...(sides.length < 2 ? [] : [hasChange && change ? `${change > 0 ? "+" : "−"}${figure(Math.abs(change), unit)}` : ""])]];
  };
  const each = (key) => sides.map((side) => side[key]);
  const phases = [...new Set(sides.flatMap((side) => side.phases.map(({ phase }) => phase)))];
  return table(["", ...names.map((name, index) => element("span", { className: `side side-${index + 2 - sides.length}` }, name)),
    ...(sides.length < 2 ? [] : ["change"])], [
    ...row(`typical ${noun}`, each("typical"), "ms", true),
    ...phases.flatMap((name) => row(element("span", { className: "phase" }, PHASE_WORDS.get(name) ?? name),
      sides.map((side) => side.phases.find(({ phase }) => phase === name)?.ms), "ms", true)),
    ...row(`mean ${noun}`, each("mean"), "ms", true),
    ...row(`longest ${noun}`, each("longest"), "ms"),
    ...row(noun === "call" ? "first call" : "start-up and first step", each("first"), "ms"),
    ...row("memory", each("memory"), "MiB"),
    [`processes × ${noun}s`, ...sides.map((side) => `${side.processes} × ${side.calls}`), ...(sides.length < 2 ? [] : [""])]]);
}

function callsFigure(sides, names, noun) {
  const all = sides.flatMap((side) => side.series);
  if (!all.length) return "";
  const isThinned = all.some((series) => series.calls > series.ms.length);
  return element("div", { className: "calls" }, callsChart(sides, names, noun),
    element("small", {}, `Time by ${noun}, after the warm-up.`,
      sides.some((side) => side.series.length > 1) ? " The paler line is a second process." : "",
      isThinned ? ` Each interval shows its shortest and its longest ${noun}.` : ""));
}

function differencesOf(outcome, names) {
  const rows = data.comparisons[outcome.comparison];
  if (!rows.length) return [];
  return [element("div", { className: "differences" }, ...firstOf(rows, 5, "differences",
    (some) => [table(["differs", ...names], some.map((cells) => cells.map((cell) => cell || "-")))]))];
}

/** What all sides say, such as what a step is, is said once. */
function remarksOf(sides, names) {
  const clauses = sides.map((side) => side.remark.split("; ").filter(Boolean));
  const shared = clauses[0].filter((clause) => clauses.every((own) => own.includes(clause)));
  return [...shared, ...clauses.flatMap((own, index) => own.filter((clause) => !shared.includes(clause)).map((clause) => `${names[index]}: ${clause}`))];
}

function evidenceOf(outcome) {
  const { sides } = outcome;
  const names = namesOfSides(outcome);
  const hasPhase = (...names) => sides.some((side) => side.phases.some(({ phase }) => names.includes(phase)));
  const noun = hasPhase("steps", "tokens") ? "job" : hasPhase("waiting_for_data") ? "step" : "call";
  const figures = sides.some((side) => side.processes > 0) ? figuresTable(sides, names, noun) : "";
  return element("div", { className: "evidence" },
    element("div", {}, figures, ...remarksOf(sides, names).map((line) => element("small", {}, line)), ...(isCompared(outcome) ? differencesOf(outcome, names) : [])),
    callsFigure(sides, names, noun));
}

function outcomeBody(outcome) {
  const [gist, ...log] = outcome.reason.split("\n");
  return [outcome.ratio && gist ? element("p", {}, gist) : "", log.length ? element("pre", {}, log.join("\n")) : "",
    evidenceOf(outcome), outcome.command ? element("pre", {}, outcome.command) : "",
    element("small", {}, `Measured on ${outcome.started.slice(0, 10)}${outcome.commit && ` at commit ${outcome.commit}`} with ${data.columns[outcome.column].loaded}.`)];
}

/** One line that opens to the evidence. */
function outcomeRow(outcome, className, open) {
  const change = outcome.ratio ? [element("b", {}, outcome.ratio), ` (95% interval: ${outcome.interval})`, element("small", {}, outcome.change)]
    : [outcome.reason.split("\n")[0] || outcome.change];
  const summary = element("span", { className: "row" }, element("span", {}, badge(outcome)), element("b", {}, outcome.case),
    element("span", {}, ...sidesInWords(outcome)),
    element("span", {}, outcome.leans ? element("b", { className: "leans" }, "leans slow: ") : "", ...change), sparkline(outcome.sides));
  return fold({ className, open }, summary, () => outcomeBody(outcome));
}
