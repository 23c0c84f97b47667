#include "report/ctest_output.hpp"

#include <fmt/format.h>

#include "report/warnings.hpp"
#include "support/files.hpp"

namespace perfrepro {
namespace {

std::string xml_text(const std::string& text) {
  std::string escaped = replace_all(printable(text), "&", "&amp;");
  for (const auto& [from, to] :
       StringMap{{"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}, {"\n", " "}}) {
    escaped = replace_all(escaped, from, to);
  }
  return escaped;
}

class CaseTags {
 public:
  CaseTags(std::string& output, std::string name) : output_(output), name_(std::move(name)) {}

  void number(const std::string& what, double value) {
    add("numeric/double", what, fmt::format("{:.6g}", value));
  }

  void figures(const std::string& prefix, const Measurement& measurement) {
    for (const Metric metric : kMetrics) {
      if (const auto figure = measurement.figure(metric)) number(prefix + key_of(metric), *figure);
    }
    if (!measurement.samples.empty() && measurement.has_means())
      number(prefix + "mean_wall_ms",
             measurement.figure(Metric::wall, Statistic::over_calls).value_or(0));
    for (const auto& phase : measurement.phases())
      number(fmt::format("{}phase_{}_ms", prefix, phase.name), phase.ms);
  }

  void verdict(Verdict verdict, const std::string& reason) {
    add("text/string", "verdict", name_of(verdict));
    if (!reason.empty()) add("text/string", "reason", reason);
  }

  void warnings(const Strings& lines) {
    if (!lines.empty()) add("text/string", "warnings", join(lines, "; "));
  }

 private:
  void add(const char* type, const std::string& what, const std::string& value) {
    output_ += fmt::format("<CTestMeasurement type=\"{}\" name=\"{}\">{}</CTestMeasurement>\n",
                           type, xml_text(name_ + " " + what), xml_text(value));
  }

  std::string& output_;
  std::string name_;
};

/// Without it CTest keeps only the first kilobyte of a passing test's output.
constexpr const char* kKeepAllOutput = "CTEST_FULL_OUTPUT\n";

}  // namespace

bool is_in_dashboard() { return !environment_variable("DASHBOARD_TEST_FROM_CTEST").empty(); }

std::string ctest_tags(const RunResult& result) {
  std::string output = kKeepAllOutput;
  for (const auto& judged : result.cases) {
    CaseTags tags(output, judged.name());
    tags.figures("", judged.measurement);
    for (const auto& limit : judged.limits) {
      if (limit.relative_to.empty()) {
        tags.number("limit_" + key_of(limit.metric), limit.limit);
        continue;
      }
      const std::string ratio =
          fmt::format("{}_ratio_to_{}", name_of(limit.metric), limit.relative_to);
      tags.number(ratio, limit.measured.estimate);
      tags.number("limit_" + ratio, limit.limit);
    }
    tags.verdict(judged.verdict, judged.reason);
    tags.warnings(warnings_about(judged));
  }
  CaseTags(output, "result").warnings(warnings_about(result));
  return output;
}

std::string ctest_tags(const Comparison& comparison) {
  std::string output = kKeepAllOutput;
  for (const auto& compared : comparison.cases) {
    CaseTags tags(output, compared.name());
    tags.figures("base_", compared.base);
    tags.figures("candidate_", compared.candidate);
    if (const auto& ratio = compared.ratio) {
      const std::string name = name_of(comparison.metric) + "_ratio";
      tags.number(name, ratio->estimate);
      tags.number("low_" + name, ratio->low);
      tags.number("high_" + name, ratio->high);
      tags.number("limit_" + name, 1 + comparison.tolerance);
    }
    tags.verdict(compared.verdict, compared.reason);
    tags.warnings(warnings_about(compared));
  }
  CaseTags(output, "result").warnings(warnings_about(comparison));
  return output;
}

std::string without_ctest_tags(const std::string& text) {
  return replace_all(replace_all(printable(text), "<CTest", "< CTest"), "<Dart", "< Dart");
}

}  // namespace perfrepro
