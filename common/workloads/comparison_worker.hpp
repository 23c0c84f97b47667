#pragma once

#include <vector>

#include "measure/sampler.hpp"

namespace perfrepro {

struct ComparedSubject {
  /// Its case in the comparison, and in its own workload.
  std::string case_name;
  std::string own_case;
  Side side;
};

/// Starts a process for each case of its job in turn. The environment that it reports is that of
/// the first subject without a fault, and each case's remark names its own.
std::unique_ptr<Worker> start_comparison_worker(const std::vector<ComparedSubject>& subjects);

}  // namespace perfrepro
