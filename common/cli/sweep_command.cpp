#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "judge/sweep_rule.hpp"
#include "model/files/result_file.hpp"
#include "model/files/sweep_json.hpp"
#include "report/ctest_output.hpp"
#include "report/sweep_reports.hpp"
#include "report/sweep_text.hpp"
#include "studies/compare.hpp"
#include "studies/sweep/stack_bench.hpp"
#include "support/errors.hpp"
#include "support/progress.hpp"

namespace perfrepro {
namespace {

struct SweepArguments {
  Strings stacks;
  ProjectOptions project;
  DeviceOptions device;
  Strings only;
  Strings replays;
  bool no_corpus = false;
  std::string folder;
  std::string json;
  std::string shard = "1/1";
  std::string merge;
  std::optional<double> tolerance_percent;
  std::optional<double> timeout;
  int workers = 0;
  bool strict = false;

  void declare(OptionList& list) {
    list.operands("STACK", stacks, "BASE and CANDIDATE");
    project.declare(list);
    device.declare_with_threads(list);
    list.texts("--only", "OP", only, "Only this op; it may hold *");
    list.texts("--replay", "FILE", replays, "Add the ops of a replay file, or of a folder of them");
    list.flag("--no-corpus", no_corpus, "Leave out the corpus that comes with perfrepro");
    list.text("-o,--output", "DIR", folder, "For the result, the report and the snippets");
    declare_json(list, json);
    list.text("--shard", "K/N", shard, "Measure one of N parts");
    list.text("--merge", "DIR", merge, "Measure nothing, and merge the shards in this folder");
    list.number("--tolerance", "PERCENT", tolerance_percent,
                "The slowdown that matters (default 20)");
    list.number("--timeout", "SECONDS", timeout, "When a case counts as hung (default 30)");
    list.count("--workers", workers, "Keep at most this many processes alive at once");
    list.flag("--strict", strict, "Also fail if a case stayed in doubt, or ran on the base alone");
  }
};

/// What must be unchanged for an interrupted sweep to go on.
std::string journal_key(const std::vector<Stack>& stacks, const SweepOptions& options,
                        const std::string& digest) {
  std::string text = fmt::format("{} {} {} {} {}", PERFREPRO_VERSION, digest, options.tolerance,
                                 options.measure.threads, options.shards);
  for (const auto& stack : stacks) {
    std::error_code absent;
    const auto installed = fs::last_write_time(stack.libtorch.root / "lib", absent);
    text += fmt::format("\n{} {} {} {}", stack.spec.text, stack.libtorch.root.string(),
                        installed.time_since_epoch().count(), stack.device.gpu);
  }
  return short_hash(text);
}

class SweepCommand {
 public:
  SweepCommand(const CommandLine& typed, const SweepArguments& arguments)
      : context_(typed, arguments.project, arguments.device),
        arguments_(arguments),
        folder_(arguments.folder.empty() ? arguments.merge : arguments.folder) {}

  int run() {
    if (arguments_.stacks.size() != (arguments_.merge.empty() ? 2 : 0))
      throw BadInput("sweep takes two stacks, BASE and CANDIDATE, or else --merge DIR");
    Sweep sweep =
        arguments_.merge.empty() ? measure() : merge_shards(read_shards(arguments_.merge));
    context_.stamp(sweep.provenance);
    sweep.summary = summarize(sweep);
    const std::string kept = save(sweep);
    if (!journal_.empty() && !kept.empty()) fs::remove_all(journal_);
    print_result(ctest_tags(sweep), sweep.summary, describe(sweep) + kept);
    return status_of(sweep);
  }

 private:
  [[nodiscard]] SweepCorpus corpus_for(bool on_gpu) const {
    std::vector<fs::path> places;
    if (!arguments_.no_corpus) places = shipped_corpus(context_.installation.resources, on_gpu);
    places.insert(places.end(), arguments_.replays.begin(), arguments_.replays.end());
    if (places.empty()) throw BadInput("--no-corpus leaves nothing to sweep: add --replay FILE");
    return read_corpus(places);
  }

  Sweep measure() {
    constexpr double kTimeoutSeconds = 30;
    const Shard shard = Shard::parse(arguments_.shard);
    if (folder_.empty() && shard.count > 1)
      throw BadInput("a shard needs -o DIR, from where --merge takes it");
    if (folder_.empty())
      folder_ = cache_folder() / "sweeps" / short_hash(join(context_.typed.arguments, "\n"));
    require_writable(folder_ / kSweepFile);
    const StackResolver resolver = context_.resolver({}, arguments_.stacks);
    const auto plans = resolver.plan_together(arguments_.stacks);
    const Device device = plans[0].device;
    const SweepCorpus corpus = corpus_for(device.is_gpu());
    const CorpusCases selected = select_ops(corpus, arguments_.only);
    const CorpusCases own = cases_of_shard(selected, shard);
    const std::vector<Stack> stacks = {provide_stack(resolver, plans[0]),
                                       provide_stack(resolver, plans[1])};
    SweepOptions options{
        context_.default_measure_options({}, resolver, device, arguments_.workers), device.is_gpu(),
        arguments_.tolerance_percent.value_or(100 * kSweepTolerance) / 100, shard.count};
    options.measure.timeout_seconds = arguments_.timeout.value_or(kTimeoutSeconds);
    const SweepBench bench = bench_on_stacks(context_.installation, stacks, options.measure);
    journal_ = options.journal =
        folder_ / ("unfinished-" + journal_key(stacks, options, digest_of(own) + arguments_.shard));
    progress(fmt::format("{} {} on {} and {}", fs::exists(journal_) ? "resuming" : "sweeping",
                         counted(own.size(), "case"), stacks[0].spec.text, stacks[1].spec.text));
    try {
      Sweep sweep = sweep_cases(own, bench, options);
      sweep.base.stack = stacks[0].spec.text;
      sweep.candidate.stack = stacks[1].spec.text;
      sweep.corpus = digest_of(selected);
      sweep.shard = shard;
      sweep.differences = differences_of_stacks(sweep.base, stacks[0].spec.keys, sweep.candidate,
                                                stacks[1].spec.keys);
      return sweep;
    } catch (const Interrupted&) {
      progress("the same command goes on from the last whole batch");
      throw;
    }
  }

  /// Those of the folder's last sweep, and nothing else that the folder holds.
  void remove_earlier_findings() const {
    if (!fs::exists(folder_ / kSweepFile)) return;
    try {
      Sweep earlier = read_as<Sweep>(load_result_file(folder_ / kSweepFile));
      earlier.rank_findings();  // so that no name is a path
      for (const auto& finding : earlier.findings) {
        fs::remove(folder_ / snippet_file_of(finding));
        fs::remove(folder_ / bug_report_file_of(finding));
      }
    } catch (const BadInput& error) {
      progress(std::string("the findings of an earlier sweep stay: ") + error.what());
    }
  }

  void write_folder(const Sweep& sweep, const Json& result) const {
    remove_earlier_findings();
    write_result_file(folder_ / kSweepFile, result);
    for (const auto& finding : sweep.findings) {
      write_file_atomically(folder_ / snippet_file_of(finding), finding.snippet.code);
      write_file_atomically(folder_ / bug_report_file_of(finding), bug_report(sweep, finding));
    }
    write_file_atomically(folder_ / "report.md", markdown_report(sweep));
    write_file_atomically(folder_ / "report.html", html_report(sweep, page_folder(context_)));
  }

  /// Returns the lines that say where it is and what to do with it; none if it is not in the
  /// folder.
  [[nodiscard]] std::string save(const Sweep& sweep) const {
    const Json result = to_json(sweep);
    if (!arguments_.json.empty()) {
      try_to_write_requested("--json was not written",
                             [&] { write_result_file(arguments_.json, result); });
    }
    const bool is_shard = sweep.shard.count > 1;
    const bool is_written = try_to_write_requested("the result was not written", [&] {
      is_shard ? write_result_file(folder_ / file_name_of(sweep.shard), result)
               : write_folder(sweep, result);
    });
    if (!is_written) return {};
    const Invocation invocation = context_.invocation();
    if (is_shard) {
      return fmt::format("once all shards are there: {}\n",
                         shell_line({invocation.program, "sweep", "--merge", folder_}));
    }
    return fmt::format("the report is {}\n{}", (folder_ / "report.html").string(),
                       advise(sweep, invocation, folder_));
  }

  [[nodiscard]] int status_of(const Sweep& sweep) const {
    const std::size_t doubts = sweep.unconfirmed.size() + sweep.count(SweepVerdict::inconclusive) +
                               sweep.count(SweepVerdict::lost);
    if (!sweep.findings.empty() || (arguments_.strict && doubts > 0)) return kExitFailed;
    return sweep.cases_run() == 0 && sweep.shard.count == 1 ? kExitCannotMeasure : 0;
  }

  const Context context_;
  const SweepArguments& arguments_;
  fs::path folder_;
  fs::path journal_;
};

int sweep_command(const CommandLine& typed, const SweepArguments& arguments) {
  return SweepCommand(typed, arguments).run();
}

}  // namespace

Subcommand sweep_subcommand() {
  return subcommand("sweep", "Which of PyTorch's ops are slower on CANDIDATE", sweep_command);
}

}  // namespace perfrepro
