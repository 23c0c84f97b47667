#include "cli/reduce_bench.hpp"

#include <fmt/format.h>

#include <array>

#include "cli/commands.hpp"
#include "support/errors.hpp"
#include "support/progress.hpp"

namespace perfrepro {

ReduceBench::ReduceBench(const MeasuringContext& context, Workload workload, Strings names)
    : context_(context),
      workload_(std::move(workload)),
      names_(std::move(names)),
      resolver_(context.resolver({workload_}, names_)),
      stacks_(provide_together(resolver_, names_)),
      sides_(prepare_on_stacks(context.installation, stacks_, workload_)),
      options_(context.compare_options({workload_}, resolver_, stacks_[0].device)) {
  for (const auto& side : sides_) {
    if (side.subject.fault) side.subject.fault->raise();
  }
  if (!sides_[0].sampler->runs_python()) {
    throw BadInput(fmt::format("{} runs no Python, so it needs no reducing: `explain` gives its op",
                               workload_.name()));
  }
}

Comparison ReduceBench::compare() const {
  show_status(fmt::format("measuring {} on {}", workload_.name(), join(names_, " and ")));
  // One slowdown is all that is needed, and showing that the rest is the same takes far longer.
  CompareOptions options = options_;
  options.is_settled = [is_found = std::make_shared<bool>()](const ComparedCase& compared) {
    *is_found =
        *is_found || (compared.verdict == Verdict::slower && !compared.base.is_whole_program());
    return *is_found || compared.verdict != Verdict::inconclusive;
  };
  return compare_side_by_side(sides_[0], sides_[1], options);
}

Workload ReduceBench::workload_of(const fs::path& folder, const std::string& name,
                                  const std::string& file, const std::string& text) const {
  write_file_atomically(folder / file, text);
  write_file_atomically(folder / "CMakeLists.txt",
                        fmt::format("perfrepro_add_repro({} SOURCES {} DEVICE {})\n", name, file,
                                    stacks_[0].device.kind()));
  Workload made{declarations_in(context_.installation, {folder}).at(0), {}, folder};
  made.declaration.labels = {kReducedLabel};
  made.declaration.threads = options_.measure.threads;
  if (made.declaration.takes_packages()) {
    made.declaration.python_packages = workload_.declaration.python_packages;
    made.declaration.requirements = workload_.declaration.requirements;
  }
  return made;
}

ReduceTools ReduceBench::tools(const Comparison& comparison) {
  for (auto& stack : stacks_) {
    if (!comparison.candidate.environment.on_gpu()) stack.device = {};
  }
  // A compiler's first run in an empty cache takes far longer than a small kernel does.
  const std::array caches = {std::make_shared<TemporaryFolder>(),
                             std::make_shared<TemporaryFolder>()};
  return {sides_, options_,
          [this, caches](const Workload& any) {
            std::vector<Side> sides = prepare_on_stacks(context_.installation, stacks_, any);
            for (std::size_t index = 0; index < sides.size(); ++index) {
              if (sides[index].sampler) sides[index].sampler->keep_compile_cache(caches.at(index));
            }
            return sides;
          },
          [this](const auto&... arguments) { return workload_of(arguments...); }};
}

void ReduceBench::bisect(ReducedRepro& repro, const Reduction& reduction) const {
  show_status("bisecting on " + repro.title);
  const TemporaryFolder scratch;
  Bisection& bisection = repro.bisection.emplace();
  bisect_workload(context_, workload_of(scratch.path(), repro.name, "repro.py", repro.python),
                  names_, /*restarts=*/true, bisection);
  print(bisection.summary + '\n');
  const Finding* blamed = repro.blamed();
  if (blamed == nullptr) return;
  const Strings pair = {blamed->pair.base.stack, blamed->pair.candidate.stack};
  if (pair == names_) return;
  repro.check = reduction.check_on(pair);
  if (repro.check) return;
  show_status(fmt::format("checking {} on {}", reduction.case_name, join(pair, " and ")));
  CompareOptions options = options_;
  options.is_settled = [&](const ComparedCase& compared) {
    return compared.name() != reduction.case_name || compared.verdict != Verdict::inconclusive;
  };
  repro.check = compared_to_the_end(
      prepare_on_stacks(context_.installation, provide_together(resolver_, pair), workload_),
      options);
}

void ReduceBench::look_up_in_catalogue(ReducedRepro& repro) const {
  for (const auto& known : context_.known_repros()) {
    const bool is_for_device = known.device.empty() || known.device == stacks_[0].device.kind();
    if ((known.name != repro.function && known.name != "slow_" + repro.function) || !is_for_device)
      continue;
    show_status("trying the catalogue's " + known.name);
    CompareOptions options = options_;
    // The question is whether its test shows the slowdown, and that runs on its own threads.
    if (known.threads > 0) options.measure.threads = known.threads;
    options.is_settled = [](const ComparedCase& compared) {
      return compared.verdict != Verdict::inconclusive ||
             (compared.ratio && !compared.too_few_processes && compared.ratio->low < 1);
    };
    const Comparison comparison =
        compared_to_the_end(prepare_on_stacks(context_.installation, stacks_, {known}), options);
    if (most_changed(comparison, Verdict::slower) != nullptr) repro.known_as = known.name;
  }
}

}  // namespace perfrepro
