#include "matrix/without_torch.hpp"

#include <regex>

#include "matrix/probe.hpp"

namespace perfrepro {

std::optional<fs::path> interpreter_without_torch(const StackSpec& spec) {
  if (spec.origin != StackSpec::Origin::folder)
    return spec.has_no_torch() ? std::nullopt : find_program("python3");
  if (fs::is_directory(spec.folder)) return spec.folder / "bin" / "python";
  return spec.folder;
}

std::optional<StackPlan> plan_without_torch(const StackSpec& spec) {
  StackPlan plan{spec, {}, LibTorch{}};
  const bool is_given_by_path = spec.origin == StackSpec::Origin::folder;
  if (spec.has_no_torch() && !is_given_by_path) return plan;
  const auto program = interpreter_without_torch(spec);
  if (!program || !std::regex_match(program->filename().string(), std::regex("python[0-9.]*")))
    return std::nullopt;
  const auto python = probe_interpreter(*program);
  if (!python || !python->torch.empty() || !(is_given_by_path || python->has_other_framework))
    return std::nullopt;
  plan.on_disk->has_cuda = python->has_cuda_packages;
  return plan;
}

}  // namespace perfrepro
