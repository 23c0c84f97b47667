// The page of a sweep: its answer, every case in one picture, and then the findings.

const cases = new Map(data.cases.map(([name, title, verdict, ms, ratio]) => [name, { title, verdict, ms, ratio }]));
const found = new Set(data.findings.flatMap((finding) => finding.cases));
const times = (ratio) => `${Number(ratio.toPrecision(3))}x`;
const describeCase = (one) => `${one.title}: ${figure(one.ms, "ms")} on the base, ${times(one.ratio)}`;

function kindOf(name, one) {
  if (found.has(name)) return "found";
  return { screened: "plain", faster: "gain" }[one.verdict] ?? "doubt";
}

/** Both axes are logarithmic, so a gain and a loss of one size lie equally far from the middle. */
function sweepChart() {
  const [width, height, left, right, top, bottom] = [1200, 460, 50, 20, 14, 36];
  const extent = (values) => values.reduce(([low, high], value) => [Math.min(low, value), Math.max(high, value)], [Infinity, -Infinity]);
  const [least, most] = extent([...cases.values()].map((one) => Math.log10(Math.max(one.ms, 1e-4))));
  const [lowest, highest] = extent([-1, 1, ...[...cases.values()].map((one) => Math.log2(one.ratio))]);
  const [first, last] = [Math.floor(least), Math.floor(most) + 1];
  const x = (ms) => left + ((Math.log10(Math.max(ms, 1e-4)) - first) / (last - first)) * (width - left - right);
  const y = (ratio) => top + ((highest + 0.3 - Math.log2(ratio)) / (highest - lowest + 0.6)) * (height - top - bottom);
  const chart = shape("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", class: "sweep" });
  const [over, under] = [y(1 + data.tolerance), y(1 / (1 + data.tolerance))];
  chart.append(shape("rect", { class: "band", x: left, width: width - left - right, y: over, height: under - over }));
  for (let power = first; power <= last; ++power) {
    chart.append(shape("path", { class: "rule", d: `M${x(10 ** power)} ${top}V${height - bottom}` }),
      shape("text", { x: x(10 ** power), y: height - bottom + 14, "text-anchor": "middle" }, figure(10 ** power, "ms")));
  }
  for (let power = Math.ceil(lowest); power <= highest; ++power) {
    chart.append(shape("path", { class: "rule", d: `M${left} ${y(2 ** power)}H${width - right}` }),
      shape("text", { x: left - 6, y: y(2 ** power) + 4, "text-anchor": "end" }, power < 0 ? `1/${2 ** -power}` : `${2 ** power}x`));
  }
  chart.append(shape("text", { x: width / 2, y: height - 4, "text-anchor": "middle" }, "time of a call on the base"));
  const byKind = grouped([...cases], ([name, one]) => kindOf(name, one));
  chart.append(dots("plain", (byKind.get("plain") ?? []).map(([, one]) => [x(one.ms), y(one.ratio)])));
  for (const kind of ["gain", "doubt", "found"]) {
    for (const [, one] of byKind.get(kind) ?? []) {
      chart.append(shape("circle", { class: kind, cx: x(one.ms), cy: y(one.ratio), r: 3 }, shape("title", {}, describeCase(one))));
    }
  }
  const labelled = [];
  for (const finding of data.findings.filter((each) => cases.has(each.worst)).slice(0, 12)) {
    const one = cases.get(finding.worst);
    const [at, level] = [x(one.ms), y(one.ratio)];
    if (labelled.some(([other, its]) => Math.abs(other - at) < 190 && Math.abs(its - level) < 12)) continue;
    labelled.push([at, level]);
    const isRight = at > width - 220;
    chart.append(shape("text", { x: at + (isRight ? -7 : 7), y: level + 4, class: "name", "text-anchor": isRight ? "end" : "start" }, finding.name));
  }
  return chart;
}

function caseTable(ones) {
  return table(["Case", "Base", "Ratio"], ones.map((one) => [one.title, figure(one.ms, "ms"), times(one.ratio)]));
}

function findingFold(finding) {
  const heading = [`${finding.name} ${finding.what}`, element("small", {}, `${finding.title}; ${finding.cause}`)];
  return fold({}, heading, () => [
    element("ul", {}, ...finding.evidence.map((line) => element("li", {}, line))),
    element("pre", {}, finding.code),
    finding.command ? element("pre", {}, finding.command) : "",
    ...firstOf(finding.cases.map((name) => cases.get(name)).filter(Boolean), 8, "cases", (some) => some.length ? [caseTable(some)] : []),
  ]);
}

const part = (title, content) => content.length ? [element("h2", {}, title), ...content] : [];
const gains = [...cases.values()].filter((one) => one.verdict === "faster").sort((one, other) => one.ratio - other.ratio);
const key = (kind, text) => element("span", { className: kind }, `● ${text}   `);

document.body.append(
  element("div", { className: `answer ${data.findings.length ? "slower" : "same"}` },
    element("h1", {}, `A sweep of ${data.title}`), element("p", {}, `${data.summary}.`)),
  ...part("Every case", cases.size ? [
    element("p", { className: "sweep" }, key("found", "in a finding"), key("doubt", "in doubt"), key("gain", "looked faster"),
      faint("● nothing seen. Higher is slower on the candidate, and the band is the tolerance.")),
    sweepChart()] : []),
  ...drawBlocks(data.remarks),
  ...part("Findings, worst first", firstOf(data.findings, 30, "findings", (some) => some.map(findingFold))),
  ...part("Not shown by their snippets", firstOf(data.unconfirmed, 5, "changes", (some) => some.map(findingFold))),
  ...part("The largest gains, as screened", firstOf(gains, 10, "cases", (some) => some.length ? [caseTable(some)] : [])),
  ...drawBlocks(data.versions));
