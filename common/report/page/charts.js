// Draws figures as SVG. Text always goes in as text nodes, never as markup.

const WIDTH = 560;

function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

function figure(value, unit) {
  const steps = unit === "ms" ? [[1000, "s"], [1, "ms"], [0.001, "us"]] : [[1024, "GiB"], [1, "MiB"], [1 / 1024, "KiB"]];
  const [size, name] = steps.find(([step]) => value >= step) ?? steps.at(-1);
  return value === 0 ? "0" : `${Number((value / size).toPrecision(3))} ${name}`;
}

function unpack([started, median, low, high, limit, verdict, commit, ...samples]) {
  return { started, median, low, high, limit, verdict, commit, samples };
}

/** Round values from zero up, so that the size of a step on the page is its size in fact. */
function ticksUpTo(highest) {
  const most = highest || 1;
  const power = 10 ** Math.floor(Math.log10(most / 4));
  const step = [1, 2, 5, 10].map((factor) => factor * power).find((size) => size * 4 >= most);
  return Array.from({ length: Math.floor(most / step) + 2 }, (_, index) => index * step);
}

const highestOf = (points) => points.reduce((top, point) => Math.max(top, point.limit ?? 0, ...point.samples), 0);

/** SVG text cannot wrap, so a long one loses its middle. */
const clipped = (text, most) => text.length > most ? `${text.slice(0, most / 2)}…${text.slice(1 - most / 2)}` : text;

function dots(kind, places) {
  return shape("path", { class: kind, d: places.map(([x, y]) => `M${x.toFixed(1)} ${y.toFixed(1)}h0`).join("") });
}

function describePoint(point, unit) {
  const limit = point.limit === null ? "" : `, limit ${figure(point.limit, unit)}`;
  return `${point.started.slice(0, 16).replace("T", " ")}: ${figure(point.median, unit)} ` +
    `(${figure(point.low, unit)} to ${figure(point.high, unit)})${limit} ${point.verdict}${point.commit && `, at commit ${point.commit}`}`;
}

/** One row for each stack: [{label, point, step}]. */
function versionsChart(rows, unit) {
  const [left, right, rowHeight] = [170, 50, 24];
  const bottom = rows.length * rowHeight + 4;
  const ticks = ticksUpTo(highestOf(rows.map((row) => row.point)));
  const x = (value) => left + (value / ticks.at(-1)) * (WIDTH - left - right);
  const chart = shape("svg", { viewBox: `0 0 ${WIDTH} ${bottom + 18}`, role: "img" });
  for (const tick of ticks) {
    chart.append(shape("path", { class: "rule", d: `M${x(tick)} 0V${bottom}` }),
      shape("text", { x: x(tick), y: bottom + 13, "text-anchor": "middle" }, figure(tick, unit)));
  }
  rows.forEach(({ label, point, step }, index) => {
    const y = (index + 0.5) * rowHeight;
    const row = shape("g", {}, shape("title", {}, `${label}\n${describePoint(point, unit)}`),
      shape("text", { x: left - 8, y: y + 4, "text-anchor": "end" }, clipped(label, 24)),
      shape("path", { class: "whisker", d: `M${x(point.low)} ${y}H${x(point.high)}` }),
      dots("samples", point.samples.map((value) => [x(value), y + 6])),
      dots(point.verdict === "regressed" ? "failed" : "marks", [[x(point.median), y]]));
    if (point.limit !== null) row.append(shape("path", { class: "limit", d: `M${x(point.limit)} ${y - 12}v24` }));
    if (step) row.append(shape("text", { class: "moved", x: WIDTH, y: y + 4, "text-anchor": "end" }, step));
    chart.append(row);
  });
  return chart;
}

/** Runs are spaced evenly, so that a burst of runs on one day stays readable. */
function historyChart(points, changes, unit, onHover) {
  const [left, right, top, bottom] = [58, 12, 16, 140];
  const ticks = ticksUpTo(highestOf(points));
  const stride = (WIDTH - left - right) / points.length;
  const x = (index) => left + (index + 0.5) * stride;
  const y = (value) => bottom - (value / ticks.at(-1)) * (bottom - top);
  const along = (key) => points.map((point, index) => `${x(index).toFixed(1)} ${y(point[key]).toFixed(1)}`);
  const oneDay = points[0].started.slice(0, 10) === points.at(-1).started.slice(0, 10);
  const when = (point) => point.started.slice(0, oneDay ? 16 : 10).replace("T", " ");

  const chart = shape("svg", { viewBox: `0 0 ${WIDTH} ${bottom + 18}`, role: "img" });
  for (const tick of ticks) {
    chart.append(shape("path", { class: "rule", d: `M${left} ${y(tick)}H${WIDTH - right}` }),
      shape("text", { x: left - 6, y: y(tick) + 4, "text-anchor": "end" }, figure(tick, unit)));
  }
  // A limit that stays the same is drawn as one stroke, or its dashes would run together.
  const limits = points.map((point, index) => point.limit === null ? "" :
    `${points[index - 1]?.limit === point.limit ? "" : `M${x(index - 0.5)} ${y(point.limit)}`}H${x(index + 0.5)}`);
  chart.append(
    shape("text", { x: left, y: bottom + 14 }, when(points[0])),
    shape("text", { x: WIDTH - right, y: bottom + 14, "text-anchor": "end" }, when(points.at(-1))),
    shape("path", { class: "band", d: `M${along("high").join("L")}L${along("low").reverse().join("L")}Z` }),
    dots("samples", points.flatMap((point, index) => point.samples.map((value) => [x(index), y(value)]))),
    shape("path", { class: "median", d: `M${along("median").join("L")}` }),
    shape("path", { class: "limit", d: limits.join("") }),
    dots("failed", points.flatMap((point, index) => point.verdict === "regressed" ? [[x(index), y(point.median)]] : [])));
  for (const { kind, from, to, ratio } of changes) {
    const middle = x((from + to) / 2);
    chart.append(shape("path", { class: "move", d: kind === "step" ? `M${middle} ${top - 2}V${bottom}` : `M${x(from)} ${top - 2}H${x(to)}` }),
      shape("text", { class: "moved", x: Math.min(middle, WIDTH - 20), y: top - 5, "text-anchor": "middle" }, ratio));
  }
  chart.addEventListener("pointermove", (event) => {
    const box = chart.getBoundingClientRect();
    const index = Math.floor((((event.clientX - box.left) * WIDTH) / box.width - left) / stride);
    onHover(points[Math.max(0, Math.min(points.length - 1, index))]);
  });
  return chart;
}

/** Stacks the phases of each run: [[name, times]]. A run that lacks one has no time there. */
function phasesChart(phases, runs) {
  const [left, right, top, bottom] = [58, 12, 6, 130];
  let below = Array(runs).fill(0);
  const layers = phases.map(([name, times]) => ({ name, low: below, high: below = below.map((ms, run) => ms + (times[run] ?? 0)) }));
  const ticks = ticksUpTo(Math.max(...below));
  const x = (run) => left + (run * (WIDTH - left - right)) / runs;
  const y = (ms) => bottom - (ms / ticks.at(-1)) * (bottom - top);
  const edge = (times) => times.flatMap((ms, run) => [run, run + 1].map((at) => `${x(at).toFixed(1)} ${y(ms).toFixed(1)}`));
  return shape("svg", { class: "phases", viewBox: `0 0 ${WIDTH} ${bottom + 6}`, role: "img", "aria-label": "Phases over time" },
    ...ticks.map((tick) => shape("text", { x: left - 6, y: y(tick) + 4, "text-anchor": "end" }, figure(tick, "ms"))),
    ...layers.map(({ name, low, high }, index) =>
      shape("path", { fill: colourOf(index), d: `M${[...edge(high), ...edge(low).reverse()].join("L")}Z` }, shape("title", {}, name))));
}

/** Hues a golden angle apart, so that neighbours differ however many there are. */
const colourOf = (index) => `hsl(${210 + 137.5 * index} 55% 55%)`;

/** A panel for each side, on the same scales, with a line for each process that kept its calls. */
function callsChart(sides, names, noun) {
  const [left, right, caption] = [58, 14, 20];
  const height = sides.length > 1 ? 108 : 150;
  const all = sides.flatMap((side) => side.series);
  const ticks = ticksUpTo(Math.max(...all.flatMap((series) => series.ms)));
  const calls = Math.max(2, ...all.map((series) => Math.max(series.calls, series.ms.length)));
  const x = (call) => left + ((call - 1) / (calls - 1)) * (WIDTH - left - right);
  const chart = shape("svg", { viewBox: `0 0 ${WIDTH} ${sides.length * height + 18}`, role: "img", "aria-label": `Time by ${noun}` });
  sides.forEach((side, index) => {
    const bottom = (index + 1) * height;
    const y = (ms) => bottom - (ms / ticks.at(-1)) * (height - caption - 4);
    const panel = shape("g", { class: `side-${index + 2 - sides.length}` },
      shape("text", { class: "name", x: left, y: bottom - height + caption - 2 }, clipped(names[index], 60)));
    for (const tick of ticks) {
      panel.append(shape("path", { class: "rule", d: `M${left} ${y(tick)}H${WIDTH - right}` }),
        shape("text", { x: left - 6, y: y(tick) + 4, "text-anchor": "end" }, figure(tick, "ms")));
    }
    for (const series of side.series) {
      const stride = series.calls > series.ms.length ? (series.calls - 1) / (series.ms.length - 1) : 1;
      const places = series.ms.map((ms, at) => `${x(1 + at * stride).toFixed(1)} ${y(ms).toFixed(1)}`);
      panel.append(shape("path", { class: series === side.series[0] ? "process" : "process second", d: `M${places.join("L")}h0` }));
    }
    chart.append(panel);
  });
  const foot = sides.length * height + 14;
  chart.append(shape("text", { x: left, y: foot }, `${noun} 1`),
    ...ticksUpTo(calls).filter((call) => Number.isInteger(call) && call > 1 && call <= calls)
      .map((call) => shape("text", { x: x(call), y: foot, "text-anchor": "middle" }, String(call))));
  return chart;
}

/** The first process of each side in one small picture, so that a stall shows in a list. */
function sparkline(sides) {
  const lines = sides.map((side) => side.series[0]?.ms ?? []);
  const highest = Math.max(0, ...lines.flat());
  if (!highest) return "";
  const path = (times) => times.map((ms, at) => `${at ? "L" : "M"}${((100 * at) / times.length).toFixed(1)} ${(19 - (18 * ms) / highest).toFixed(1)}`).join("");
  return shape("svg", { class: "sparkline", viewBox: "0 0 100 20", "aria-hidden": true },
    ...lines.map((times, index) => shape("path", { class: `process side-${index + 2 - sides.length}`, d: path(times) })));
}
