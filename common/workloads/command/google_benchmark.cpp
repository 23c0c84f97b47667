#include "workloads/command/google_benchmark.hpp"

#include <nlohmann/json.hpp>

#include "support/json.hpp"
#include "workloads/command/figure_units.hpp"

namespace perfrepro {

StringMap google_benchmark_variables(const fs::path& report, const Strings& only) {
  StringMap variables = {{"BENCHMARK_OUT", report}, {"BENCHMARK_OUT_FORMAT", "json"}};
  std::string names;
  for (const char letter : join(only, "\n")) {
    if (includes("\\^$.|?*+()[{", {&letter, 1})) names += '\\';
    names += letter == '\n' ? '|' : letter;
  }
  // The kernel limits the length of a variable.
  constexpr std::size_t kLongestFilter = 100'000;
  if (!names.empty() && names.size() < kLongestFilter)
    variables["BENCHMARK_FILTER"] = "^(" + names + ")$";
  return variables;
}

Timeline read_google_benchmarks(const std::string& report) {
  // It prints counters that are not finite as JSON does not allow.
  std::string text = report;
  for (const char* word : {": NaN", ": -NaN", ": Infinity", ": -Infinity"})
    text = replace_all(text, word, ": null");
  const Json parsed = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (!parsed.contains("context") || !parsed.contains("benchmarks")) return {};
  Timeline spans = {{Span::Kind::suite}};
  for (const Json& run : parsed.at("benchmarks")) {
    const std::string name = run.value("run_name", run.value("name", ""));
    const bool is_usable =
        run.value("run_type", "") != "aggregate" ||
        (run.value("aggregate_name", "") == "mean" && spans.back().place != name);
    if (run.value("error_occurred", false)) {
      spans.push_back(
          {Span::Kind::failure, 0, 0, 0, 0, name + '\t' + run.value("error_message", "")});
    } else if (is_usable && !run.value("skipped", false)) {
      const double calls = run.value("iterations", 0.0);
      const double unit = unit_after(run.value("time_unit", "ns")).value().factor / 1e3;
      spans.push_back(
          {Span::Kind::benchmark, 0, 0, calls, calls * unit * run.value("real_time", 0.0), name});
    }
  }
  return spans;
}

}  // namespace perfrepro
