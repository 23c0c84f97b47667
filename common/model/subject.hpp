#pragma once

#include <optional>
#include <string>
#include <vector>

#include "machine/device.hpp"
#include "model/measurement.hpp"
#include "model/stack_text.hpp"

namespace perfrepro {

/// A workload on a stack. A comparison is of any two subjects.
struct Subject {
  std::string workload;
  /// The path that the workload was given by, if it is in no catalogue.
  std::string path = {};
  /// The cases that were asked for by name; empty for all of them.
  Strings asked = {};
  /// The CPU threads that the workload was reported with; 0 if it names none.
  int own_threads = 0;
  StackSpec stack = {};
  Device device = {};

  Strings cpu_cases = {};
  Strings gpu_cases = {};
  /// Its first process tells which cases it has. Until then the first of these stands for them.
  bool finds_cases_by_running = false;
  /// Set if one case is a weighted sum of the others.
  std::optional<WeightedSum> sum = {};
  /// Its cases come in hundreds, so each is timed only briefly.
  bool has_brief_cases = false;
  /// A check sets a case up once more, which is not worth it for thousands that have no reference.
  bool needs_checks = true;
  /// The workload's own program, if it has one.
  fs::path executable = {};
  /// Set if it cannot run at all.
  std::optional<Fault> fault = {};
  Strings notes = {};

  [[nodiscard]] Strings all_cases() const;
  [[nodiscard]] const Strings& cases_on_device() const {
    return device.is_gpu() ? gpu_cases : cpu_cases;
  }
  /// The path by the workload's name, if there is one, as results hold it.
  [[nodiscard]] StringMap workload_files() const;

  /// An empty measurement for each case asked for, with a fault for those that cannot run on this
  /// device. Throws BadInput for a case that does not exist.
  [[nodiscard]] std::vector<Measurement> blank_measurements() const;
};

}  // namespace perfrepro
