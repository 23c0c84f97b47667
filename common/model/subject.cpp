#include "model/subject.hpp"

#include <fmt/format.h>

#include "model/weighted_sum.hpp"
#include "support/errors.hpp"

namespace perfrepro {

Strings Subject::all_cases() const {
  Strings names = gpu_cases;
  for (const auto& name : cpu_cases) add_once(names, name);
  return names;
}

StringMap Subject::workload_files() const {
  return path.empty() ? StringMap{} : StringMap{{workload, path}};
}

std::vector<Measurement> Subject::blank_measurements() const {
  std::vector<Measurement> measurements;
  const auto add_with_fault = [&](const std::string& name, const Fault& cause) {
    measurements.push_back({name});
    measurements.back().fault = cause;
  };
  if (fault) {
    for (const auto& name : asked.empty() ? Strings{workload} : asked) add_with_fault(name, *fault);
    return measurements;
  }
  const Strings& here = cases_on_device();
  if (finds_cases_by_running) {
    for (const auto& name : asked.empty() ? Strings{here.at(0)} : asked)
      measurements.push_back({name});
    return measurements;
  }
  const Strings& elsewhere = device.is_gpu() ? cpu_cases : gpu_cases;
  std::vector<Measurement> all;
  for (const auto& name : here) all.push_back(blank_measurement(name, sum));
  const Strings needed = cases_behind(asked, all);
  measurements += filtered(all, [&](const auto& blank) {
    return asked.empty() || contains(asked, blank.name) || contains(needed, blank.name);
  });
  for (const auto& name : asked) {
    if (contains(here, name)) continue;
    const auto found = std::find(elsewhere.begin(), elsewhere.end(), name);
    if (found == elsewhere.end()) throw BadInput(unknown_name("case", name, all_cases()));
    add_with_fault(
        name, {Verdict::skipped,
               fmt::format("on a {} this case has another batch size and is named {}",
                           device.is_gpu() ? "GPU" : "CPU", here.at(found - elsewhere.begin()))});
  }
  return measurements;
}

}  // namespace perfrepro
