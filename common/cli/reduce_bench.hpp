#pragma once

#include "cli/measuring_context.hpp"
#include "studies/reduce/reduce.hpp"

namespace perfrepro {

/// Gives a reduction the real stacks, the bisection and the catalogue.
class ReduceBench {
 public:
  /// `names` are BASE and CANDIDATE, which it installs.
  ReduceBench(const MeasuringContext& context, Workload workload, Strings names);

  [[nodiscard]] Comparison compare() const;
  /// They refer to this object. The repros run on the device that the workload turned out to use.
  [[nodiscard]] ReduceTools tools(const Comparison& comparison);

  /// Bisects on the repro, and then compares the workload's case on the pair that is blamed.
  void bisect(ReducedRepro& repro, const Reduction& reduction) const;
  void look_up_in_catalogue(ReducedRepro& repro) const;

 private:
  [[nodiscard]] Workload workload_of(const fs::path& folder, const std::string& name,
                                     const std::string& file, const std::string& text) const;

  const MeasuringContext& context_;
  Workload workload_;
  Strings names_;
  StackResolver resolver_;
  std::vector<Stack> stacks_;
  std::vector<Side> sides_;
  CompareOptions options_;
};

}  // namespace perfrepro
