#include "studies/sweep/snippets.hpp"

#include <fmt/format.h>

#include "judge/sequential_test.hpp"
#include "judge/sweep_rule.hpp"
#include "ops/profile/op_names.hpp"
#include "ops/profile/snippet.hpp"
#include "studies/sweep/batches.hpp"
#include "support/units.hpp"

namespace perfrepro {
namespace {

/// The names of the given arguments that Python takes only by name.
Strings keywords_in(const std::string& signature, std::size_t given) {
  const Strings names = split(signature.substr(signature.find('(') + 1), ',');
  Strings keywords;
  bool is_past_star = false;
  std::size_t place = 0;
  for (const auto& written : names) {
    const std::string name = trim(replace_all(written, ")", ""));
    if (name == "*") {
      is_past_star = true;
    } else if (place++ < given && is_past_star) {
      keywords.push_back(name);
    }
  }
  return keywords;
}

std::string snippet_of(const SweepFinding& finding, const CorpusCase& one,
                       const Environment& loaded) {
  ProfiledOp op;
  op.op = one.op.op;
  op.is_backward = one.op.is_backward;
  op.call = {one.op.arguments, keywords_in(finding.worst.signature, one.op.arguments.size()),
             /*is_exact=*/true};
  SnippetSetting setting{{loaded.fact(Fact::device), loaded.fact(Fact::threads), {one.title()}},
                         one.settings};
  setting.program.prints_result = finding.worst.verdict == SweepVerdict::different;
  return write_call_as_snippet(op, setting);
}

std::string route_in_words(const std::array<std::string, 2>& longest, const std::string& op) {
  if (longest[0].empty() || longest[1].empty()) return {};
  // Template arguments are long, and are shown only where nothing else differs.
  const bool is_a_variant =
      longest[0] != longest[1] && bare_kernel_name(longest[0]) == bare_kernel_name(longest[1]);
  const auto shorten = is_a_variant ? short_kernel_name : bare_kernel_name;
  const std::string before = shorten(longest[0]);
  const std::string after = shorten(longest[1]);
  if (before != after)
    return fmt::format("most of the time is in {}, and was in {}", after, before);
  const bool is_the_op = after == "aten::" + op || after == "aten::" + op + " backward";
  return is_the_op ? "" : "most of the time is in " + after;
}

void judge_snippet(SweepFinding& finding, const Measurement& base, const Measurement& candidate,
                   double tolerance) {
  Snippet& snippet = finding.snippet;
  const SweptCase& worst = finding.worst;
  if (base.fault || candidate.fault) {
    // Python raises the same exception for a call that is refused and for one that fails.
    snippet.confirmed = screen_case(base, candidate, tolerance) == worst.verdict;
    snippet.outcome = fmt::format("on the {}: {}", base.fault ? "base" : "candidate",
                                  gist_of((base.fault ? base : candidate).fault->reason));
    return;
  }
  const Numbers ratios = ratios_by_round(candidate, base, Metric::wall);
  finding.snippet_base_ms = base.values(Metric::wall, Statistic::greater);
  if (worst.verdict == SweepVerdict::slower) {
    snippet.confirmed = shows_slowdown(ratios, worst.ratio.value().estimate, tolerance);
    snippet.outcome = fmt::format("it takes {} on the base, and {} that on the candidate",
                                  format_milliseconds(base.figure(Metric::wall).value()),
                                  format_ratio(median(ratios)));
    return;
  }
  snippet.confirmed = worst.verdict == SweepVerdict::different && outputs_differ(base, candidate);
  snippet.outcome = snippet.confirmed ? "its results differ too" : "it runs alike on both";
}

/// Three times over, with new interpreters. On a CPU each snippet has its processes to itself, as
/// it has when a user runs it. A GPU's processes start too slowly for that.
void run_snippets(std::vector<SweepFinding>& findings, const SweepBench& bench,
                  const SweepOptions& options) {
  constexpr double kSampleTimeFactor = 3;
  Strings codes = mapped(findings, [](const auto& finding) { return finding.snippet.code; });
  SidePair sides = bench.snippets(codes);
  for (Side& side : sides) {
    if (side.subject.fault) side.subject.fault->raise();
    side.subject.has_brief_cases = true;
    side.subject.needs_checks = false;
  }
  PairInTurns pair(sides, options.measure);
  const Strings& names = sides[0].subject.cpu_cases;
  const std::size_t rounds_a_pass = options.on_gpu ? 1 : names.size();
  pair.run([&](const Progress& so_far) -> std::optional<Round> {
    if (so_far.rounds == kFewestProcesses * rounds_a_pass) return std::nullopt;
    const std::size_t place = so_far.rounds % rounds_a_pass;
    Round round{options.on_gpu ? names : Strings{names[place]}};
    round.sample_time_factor = kSampleTimeFactor;
    return round;
  });
  for (std::size_t index = 0; index < findings.size(); ++index)
    judge_snippet(findings[index], pair.base(index), pair.candidate(index), options.tolerance);
}

void add_routes(std::vector<SweepFinding>& findings, const CorpusCases& worst_cases,
                const SweepBench& bench) {
  CorpusCases slower;
  std::vector<SweepFinding*> owners;
  for (std::size_t index = 0; index < findings.size(); ++index) {
    if (findings[index].worst.verdict != SweepVerdict::slower) continue;
    slower.push_back(worst_cases[index]);
    owners.push_back(&findings[index]);
  }
  if (slower.empty()) return;
  const auto longest = bench.longest_parts(slower);
  for (std::size_t index = 0; index < longest.size(); ++index)
    owners[index]->route = route_in_words(longest[index], slower[index]->op.op);
}

Sweep examine_findings(std::vector<SweepFinding> findings, const CorpusCases& worst_cases,
                       const SweepBench& bench, const SweepOptions& options) {
  Sweep done;
  const auto attempt = [&](const std::string& loss, const std::function<void()>& step) {
    try {
      step();
      return true;
    } catch (const std::runtime_error& error) {
      done.notes.push_back(loss + ": " + gist_of(error.what()));
      return false;
    }
  };
  attempt("the findings were not profiled", [&] { add_routes(findings, worst_cases, bench); });
  // A LibTorch alone has no Python, and its findings still stand.
  const bool were_run =
      attempt("the snippets were not run", [&] { run_snippets(findings, bench, options); });
  for (auto& finding : findings) {
    if (!were_run) finding.snippet.outcome = "it was not run";
    (finding.snippet.confirmed || !were_run ? done.findings : done.unconfirmed).push_back(finding);
  }
  return done;
}

}  // namespace

void add_snippets(Sweep& sweep, const CorpusCases& cases, const SweepBench& bench,
                  const SweepOptions& options) {
  constexpr std::size_t kBatch = 50;
  std::map<std::string, const CorpusCase*> by_name;
  for (const auto* one : cases) by_name[one->name] = one;
  Sweep done = in_batches(
      options, "running snippets", sweep.findings.size(), kBatch, [&](auto first, auto end) {
        std::vector<SweepFinding> batch;
        CorpusCases worst_cases;
        for (auto place = first; place < end; ++place) {
          SweepFinding& finding = batch.emplace_back(sweep.findings[place]);
          worst_cases.push_back(by_name.at(finding.worst.name));
          finding.snippet.code = snippet_of(finding, *worst_cases.back(), sweep.base.environment);
          finding.hardware = sweep.base.environment.fact(Fact::hardware);
        }
        return examine_findings(batch, worst_cases, bench, options);
      });
  sweep.findings = std::move(done.findings);
  sweep.unconfirmed = std::move(done.unconfirmed);
  sweep.notes = std::move(done.notes);
}

}  // namespace perfrepro
