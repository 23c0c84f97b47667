#include "cli/bisect_bench.hpp"

#include <fmt/format.h>

#include <regex>

#include "machine/host.hpp"
#include "matrix/install/installers.hpp"
#include "matrix/install/package_cache.hpp"
#include "matrix/install/requirements.hpp"
#include "matrix/install/wheel_index.hpp"
#include "report/reasons.hpp"
#include "studies/bisect/suspects.hpp"
#include "support/errors.hpp"
#include "support/progress.hpp"
#include "support/units.hpp"
#include "workloads/prepare.hpp"
#include "workloads/python_launch.hpp"

namespace perfrepro {
namespace {

BisectEnd end_of(const StackPlan& plan) {
  BisectEnd end{plan.spec, plan.torch_version().empty() ? kNoTorch : plan.torch_version(),
                plan.source_of_like_builds()};
  // It may have got its Python from the other end.
  if (plan.spec.origin == StackSpec::Origin::release && plan.release->has_named_python &&
      plan.spec.file.empty())
    end.spec.keys.emplace("python", plan.release->python);
  return end;
}

std::string size_of_install(const StackPlan& plan) {
  return fmt::format("{} (up to {} of disk)", plan.release->id(),
                     format_mebibytes(mebibytes_to_install(*plan.release)));
}

}  // namespace

BisectBench::BisectBench(const MeasuringContext& context, Workload workload, const Strings& stacks)
    : context_(context),
      workload_(std::move(workload)),
      resolver_of_ends_(context.resolver({workload_}, stacks)),
      plans_(resolver_of_ends_.plan_together(stacks)),
      resolver_(resolver_of_ends_.beside(plans_[1])),
      ends_{end_of(plans_[0]), end_of(plans_[1])} {
  if ((ends_[0].torch == kNoTorch) != (ends_[1].torch == kNoTorch))
    throw BadInput("only one of the two stacks has torch, so no stack lies between them");
}

std::string BisectBench::cost_of_ends() const {
  Strings missing;
  for (const auto& plan : plans_) {
    if (!plan.is_on_disk()) add_once(missing, size_of_install(plan));
  }
  return missing.empty() ? "no torch is downloaded" : "this downloads " + join(missing, " and ");
}

BisectTools BisectBench::tools() {
  BisectTools tools;
  tools.compare = [this](const auto&... arguments) { return compare(arguments...); };
  tools.axis_between = [this](const auto&... arguments) { return axis_between(arguments...); };
  tools.profile = [this](const Pair& pair) { return profile(pair); };
  tools.cost_of = [this](const Pair& pair, const Line& line) { return cost_of(pair, line); };
  // The plan fills a source in, so only the text tells whether the user chose it.
  const auto names_source = [](const BisectEnd& end) {
    return split_stack(end.spec.text).keys.count("source") > 0;
  };
  // PyPI's wheels bring gigabytes of CUDA, which is unlike an environment for the CPU.
  const bool shuns_wheels = any_of(plans_, std::mem_fn(&StackPlan::lacks_like_wheels));
  for (const auto source : {PackageSource::conda, PackageSource::pip}) {
    if (has_installer(source) && !any_of(ends_, names_source) &&
        !(source == PackageSource::pip && shuns_wheels))
      tools.sources.push_back(source);
  }
  return tools;
}

std::string BisectBench::identity() const {
  const Declaration& declared = workload_.declaration;
  Strings parts = workload_.cases;
  for (const Strings& files : {declared.sources, declared.requirements}) {
    for (const auto& file : files) parts.push_back(read_file(file));
  }
  if (const auto& command = declared.command) {
    parts += {shell_line(command->words), command->serve, workload_.path, command->steps,
              try_read_file(declared.folder / command->script()).value_or("")};
  }
  for (const auto& plan : plans_) {
    const StackSpec& spec = plan.spec;
    parts += {spec.text, spec.folder, plan.torch_version(), try_read_file(spec.file).value_or("")};
    if (!spec.value("git").empty())
      parts.push_back(commit_named(work_tree_of(declared), spec.value("git")));
    for (const auto& package :
         plan.on_disk ? folder_entries(plan.on_disk->root.parent_path()) : std::vector<fs::path>{})
      parts.push_back(package.filename());
  }
  const MeasuringOptions& options = context_.options;
  parts.push_back(fmt::format(
      "{} {} {} {} {} {} {} {} {}", workload_.name(), join(declared.python_packages, " "),
      plans_[1].device.text(), options.device.threads, options.metric, options.calls,
      context_.tolerance.value_or(0), cpu_model(), resolver_.gpu() ? resolver_.gpu()->name : ""));
  return short_hash(join(parts, "\n"));
}

void BisectBench::add_commits(Finding& finding) const {
  if (const std::string commit = lookup(finding.pair.candidate.environment.facts, "git");
      finding.axis == "git" && !commit.empty()) {
    finding.subject =
        join(git_entries(work_tree_of(workload_.declaration),
                         {"log", "-z", "-1", "--no-show-signature", "--format=%s", commit, "--"}),
             "");
  }
  if (const auto& lock = resolver_of_ends_.project_lock();
      lock && finding.is_blamed() && finding.axis != "git") {
    const auto revision = [&](std::size_t side) { return plans_[side].spec.value("git"); };
    finding.locked_by = lock->commit_bringing(
        finding.axis, finding.last_good, finding.first_bad, revision(0), revision(1),
        lookup(finding.pair.candidate.environment.facts, "python"));
  }
  if (finding.axis != "torch" ||
      !(is_nightly_or_candidate(finding.last_good) || is_nightly_or_candidate(finding.first_bad)))
    return;
  const std::regex assignment(R"(git_version[^=\n]*= *['"]([0-9a-f]+))");
  for (const MeasuredStack* side : {&finding.pair.base, &finding.pair.candidate}) {
    const std::string text =
        try_read_file(resolver_.provide(plan_of(side->stack)).libtorch.root / "version.py")
            .value_or("");
    std::smatch found;
    finding.commits.push_back(std::regex_search(text, found, assignment) ? found.str(1)
                                                                         : "unknown");
  }
}

StackPlan BisectBench::plan_of(const std::string& stack) const {
  for (const auto& plan : plans_) {
    if (plan.spec.text == stack) return plan;
  }
  return resolver_.plan(stack);
}

Side BisectBench::prepared(const std::string& stack) {
  constexpr std::size_t kMostKept = 4;
  const auto kept =
      find_if(prepared_, [&](const Side& side) { return side.subject.stack.text == stack; });
  if (kept != prepared_.end()) {
    std::rotate(kept, kept + 1, prepared_.end());
    return prepared_.back();
  }
  if (prepared_.size() == kMostKept) prepared_.pop_front();
  const Stack provided = provide_stack(resolver_, plan_of(stack));
  return prepared_.emplace_back(
      prepare_on_stacks(context_.installation, {provided}, workload_).at(0));
}

CompareOptions BisectBench::compare_options() const {
  CompareOptions options = context_.compare_options({workload_}, resolver_, plans_[1].device);
  options.metric = metric_.value_or(options.metric);
  return options;
}

Suspects BisectBench::profile(const Pair& pair) {
  try {
    show_status(fmt::format("profiling {} on {} and {}", pair.compared.name(), pair.good.stack,
                            pair.bad.stack));
    return suspects_in(pair.compared, {prepared(pair.good.stack), prepared(pair.bad.stack)},
                       compare_options());
  } catch (const std::runtime_error& error) {
    progress("the search goes on with no profile: " + gist_of(error.what()));
    return {};
  }
}

std::string BisectBench::cost_of(const Pair& pair, const Line& line) const {
  Strings pins;
  Strings costs;
  for (auto stop = line.stops.begin() + 1; stop != line.stops.end(); ++stop) {
    const Configuration& values = stop->wanted.values;
    for (const auto& key : differing_keys(values, pair.bad.values)) {
      if (starts_with(key, kPackagePrefix) && values.count(key) > 0 &&
          !comes_with_torch(axis_name(key)))
        add_once(pins, axis_name(key) + "==" + values.at(key));
    }
    try {
      const StackPlan plan = plan_of(stop->wanted.stacks[0]);
      if (!plan.is_on_disk()) add_once(costs, size_of_install(plan));
    } catch (const std::runtime_error&) {
      continue;  // the search will say why
    }
  }
  if (!pins.empty()) {
    const double bytes = bytes_of_wheels(pins, pair.bad.value("python"));
    costs.push_back(counted(pins.size(), "package") +
                    (bytes > 0 ? " (" + format_mebibytes(bytes / kBytesPerMebibyte) + ")" : ""));
  }
  return costs.empty() ? "" : "this downloads at most " + join(costs, " and ");
}

Comparison BisectBench::compare(const std::string& base, const std::string& candidate,
                                const Strings& cases, const IsSettled& is_settled) {
  std::array sides = {prepared(base), prepared(candidate)};
  for (auto& side : sides) {
    if (!cases.empty()) side.subject.asked = cases;
  }
  show_status(fmt::format("measuring {} on {} and {}: comparison {}", workload_.name(), base,
                          candidate, comparisons_.next()));
  CompareOptions options = compare_options();
  options.is_settled = is_settled;
  Comparison comparison = compare_side_by_side(sides[0], sides[1], options);
  if (!metric_) metric_ = comparison.metric;
  put_into_words(comparison);
  return comparison;
}

Axis BisectBench::axis_between(const std::string& key, const Point& good, const Point& bad,
                               PackageSource source) const {
  const std::string from = good.value(key);
  const std::string to = bad.value(key);
  if (key == "git") return commit_axis(work_tree_of(workload_.declaration), from, to);
  if (key == "python") return python_axis(from, to);
  if (key == "cudnn")
    return cudnn_axis(from, to, Version(plans_[1].cuda_version()).part(0), resolver_.known());
  if (key == "torch") return torch_axis(from, to, source, bad.value("cuda"), resolver_.known());
  return starts_with(key, kPackagePrefix)
             ? package_axis(axis_name(key), from, to, bad.value("python"))
             : Axis{};
}

}  // namespace perfrepro
