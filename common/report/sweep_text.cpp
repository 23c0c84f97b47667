#include "report/sweep_text.hpp"

#include <fmt/format.h>

#include "report/differences.hpp"
#include "report/terminal.hpp"
#include "support/units.hpp"

namespace perfrepro {
namespace {

Strings ops_with_verdict(const Sweep& sweep, SweepVerdict verdict) {
  Strings ops;
  for (const auto& swept : sweep.cases) {
    if (swept.verdict == verdict) add_once(ops, swept.op);
  }
  return ops;
}

std::string counted_with_commas(std::size_t count, const std::string& noun) {
  return format_count(static_cast<double>(count)) + " " + noun + (count == 1 ? "" : "s");
}

}  // namespace

std::string what_happens(const SweepFinding& finding) {
  const SweptCase& worst = finding.worst;
  switch (worst.verdict) {
    case SweepVerdict::slower:
      return fmt::format("is {} slower ({})", format_excess(worst.ratio.value().estimate),
                         interval_cell(*worst.ratio));
    case SweepVerdict::crash:
      return "crashes";
    case SweepVerdict::hang:
      return "hangs";
    case SweepVerdict::different:
      return "gives a different result";
    default:
      return "fails";
  }
}

std::string likely_cause(const SweepFinding& finding) {
  Strings parts = {finding.is_overhead ? fmt::format("{}, in {}", finding.condition,
                                                     counted(finding.cases.size(), "case"))
                                       : finding.condition};
  for (const auto& part : {finding.route, finding.worst.reason}) {
    if (!part.empty()) parts.push_back(part);
  }
  return join(parts, "; ");
}

std::string summarize(const Sweep& sweep) {
  const std::string extent = counted_with_commas(sweep.cases_run(), "case") + " of " +
                             counted_with_commas(sweep.ops_covered(), "op");
  if (!sweep.findings.empty()) {
    const SweepFinding& worst = sweep.findings.front();
    return fmt::format("{} in {}; the worst is {}, which {}",
                       counted(sweep.findings.size(), "finding"), extent, worst.name,
                       what_happens(worst));
  }
  if (sweep.cases_run() == 0) return "no case ran on both stacks";
  const std::size_t doubts = sweep.count(SweepVerdict::inconclusive) + sweep.unconfirmed.size();
  return fmt::format("no finding in {}, at a tolerance of {:g}%{}", extent, 100 * sweep.tolerance,
                     doubts == 0 ? "" : fmt::format("; {} stayed in doubt", doubts));
}

Strings remarks_on(const Sweep& sweep) {
  constexpr std::size_t kMostNamed = 6;
  Strings lines;
  const auto add = [&](SweepVerdict verdict, const char* what) {
    if (sweep.count(verdict) == 0) return;
    lines.push_back(fmt::format("{} {}: {}", counted_with_commas(sweep.count(verdict), "case"),
                                what, first_few(ops_with_verdict(sweep, verdict), kMostNamed)));
  };
  Strings unconfirmed = mapped(sweep.unconfirmed, [](const auto& finding) { return finding.name; });
  if (!unconfirmed.empty()) {
    lines.push_back(fmt::format("{} showed in the replay, and not in a snippet: {}",
                                counted(unconfirmed.size(), "more change"),
                                first_few(unconfirmed, kMostNamed)));
  }
  add(SweepVerdict::inconclusive, "looked slower, and stayed inconclusive");
  add(SweepVerdict::faster, "looked faster, which a sweep does not confirm");
  add(SweepVerdict::lost, "ran on the base alone");
  add(SweepVerdict::skipped, "did not run on the base");
  return lines + sweep.notes;
}

// The hyphen keeps it from being imported: a copy.py would break torch for every snippet beside it.
fs::path snippet_file_of(const SweepFinding& finding) {
  return fs::path("findings") / (finding.name + "-snippet.py");
}

fs::path bug_report_file_of(const SweepFinding& finding) {
  return fs::path("findings") / (finding.name + ".md");
}

std::string describe(const Sweep& sweep) {
  constexpr std::size_t kMostRows = 20;
  Document blocks = {sides_block(sweep.base, sweep.candidate),
                     sweep.differences.empty() ? Block{} : differences_block(sweep.differences)};
  Strings& lines = blocks.emplace_back().lines;
  for (const auto& finding : sweep.findings) {
    if (lines.size() == kMostRows) break;
    const SweptCase& worst = finding.worst;
    lines.push_back(
        fmt::format("{} {}\n{}{}\n{}\n{}", finding.name, what_happens(finding), worst.title,
                    worst.ratio ? ": " + format_milliseconds(worst.base_ms) + " -> " +
                                      format_milliseconds(worst.candidate_ms)
                                : "",
                    likely_cause(finding),
                    finding.models.empty() ? "" : "used by " + first_few(finding.models, 4)));
  }
  if (sweep.findings.size() > kMostRows)
    lines.push_back(fmt::format("and {} more, in the report", sweep.findings.size() - kMostRows));
  blocks.push_back({"", {}, {}, remarks_on(sweep)});
  return to_terminal(blocks);
}

std::string advise(const Sweep& sweep, const Invocation& invocation, const fs::path& folder) {
  if (sweep.findings.empty() || sweep.findings[0].worst.verdict != SweepVerdict::slower) return {};
  const SweepFinding& worst = sweep.findings[0];
  const Environment& loaded = sweep.base.environment;
  Strings bisect = {"bisect", folder / snippet_file_of(worst), sweep.base.stack,
                    sweep.candidate.stack};
  // The command that merges shards was not given the threads that they were measured with.
  if (!loaded.on_gpu() && !contains(invocation.options, "--threads"))
    bisect += {"--threads", loaded.fact(Fact::threads)};
  return fmt::format("to find what brought it: {}\nto keep it as a test:    {}\n",
                     invocation.line(bisect),
                     shell_line({invocation.program, "new", worst.name, "--from", folder}));
}

}  // namespace perfrepro
