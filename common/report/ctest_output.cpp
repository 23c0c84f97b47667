#include "report/ctest_output.hpp"

#include <fmt/format.h>

#include <cmath>
#include <map>
#include <nlohmann/json.hpp>

#include "judge/compare_rule.hpp"
#include "report/changes.hpp"
#include "report/run_table.hpp"
#include "report/sharing.hpp"
#include "report/warnings.hpp"
#include "support/files.hpp"

namespace perfrepro {
namespace {

/// One line of valid UTF-8, of only the characters that XML allows.
std::string xml_line(const std::string& text) {
  using nlohmann::json;
  std::string line =
      json::parse(json(printable(text)).dump(-1, ' ', false, json::error_handler_t::replace))
          .get<std::string>();
  for (const char* unfit : {"\n", "\uFFFE", "\uFFFF"}) line = replace_all(line, unfit, " ");
  return line;
}

std::string xml_text(const std::string& text) {
  std::string escaped = replace_all(xml_line(text), "&", "&amp;");
  for (const auto& [from, to] : StringMap{{"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}}) {
    escaped = replace_all(escaped, from, to);
  }
  return escaped;
}

/// CTest takes this tag's text as it is, without reading it as XML, and drops the whole line.
std::string details_line(const std::string& summary) {
  // CDash adds CTest's word for a failure, and loses all of a build's tests if that is too long for
  // its column. Counting bytes also meets the limit on a database that counts characters.
  constexpr std::size_t kMostBytes = 255 - std::string_view(" (OTHER_FAULT)").size();
  const std::string ellipsis = "...";
  std::string details = trim(xml_line(for_dashboard(summary)));
  if (details.size() > kMostBytes) {
    std::size_t end = kMostBytes - ellipsis.size();
    while ((static_cast<unsigned char>(details[end]) & 0xC0U) == 0x80U) --end;  // mid-character
    details.replace(end, std::string::npos, ellipsis);
  }
  return "<CTestDetails>" + details + "</CTestDetails>\n";
}

class CaseTags {
 public:
  /// With no name, the tags are of the whole test.
  explicit CaseTags(std::string& output, const std::string& name = {})
      : output_(output), prefix_(name.empty() ? "" : name + " ") {}

  void number(const std::string& what, double value) {
    add("numeric/double", what, fmt::format("{:.6g}", value));
  }

  void text(const std::string& what, const std::string& value) {
    if (!value.empty()) add("text/string", what, anonymous(value));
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
    text("reason", reason);
  }

  void lines(const std::string& what, const Strings& parts) { text(what, join(parts, "; ")); }

  /// A name has one value, so of several limits on the same figure the tightest is sent.
  void limits(const std::vector<LimitResult>& held) {
    std::map<std::string, const LimitResult*> tightest;
    for (const auto& limit : held) {
      const LimitResult*& kept =
          tightest[limit.relative_to.empty()
                       ? key_of(limit.metric)
                       : fmt::format("{}_ratio_to_{}", name_of(limit.metric), limit.relative_to)];
      if (kept == nullptr || limit.limit < kept->limit) kept = &limit;
    }
    for (const auto& [figure, limit] : tightest) {
      if (!limit->relative_to.empty()) number(figure, limit->measured.estimate);
      number("limit_" + figure, limit->limit);
    }
  }

 private:
  void add(const char* type, const std::string& what, const std::string& value) {
    output_ += fmt::format("<CTestMeasurement type=\"{}\" name=\"{}\">{}</CTestMeasurement>", type,
                           xml_text(prefix_ + what), xml_text(value));
  }

  std::string& output_;
  std::string prefix_;
};

struct WorstRatio {
  /// With nothing to divide by it stays 1, which claims neither a margin nor a regression.
  double ratio = 1;
  std::string case_name;

  void add(const std::string& name, double value) {
    if (std::isfinite(value) && (case_name.empty() || value > ratio)) *this = {value, name};
  }
};

/// These two return the measurement of each side of the case.
std::vector<const Measurement*> tag_figures(CaseTags& tags, WorstRatio& worst,
                                            const RunCase& judged, const RunResult& /*result*/) {
  for (const auto& limit : judged.limits)
    worst.add(judged.name(), limit.measured.estimate / limit.limit);
  tags.figures("", judged.measurement);
  tags.limits(judged.limits);
  if (judged.share_of_peak) tags.number("share_of_peak", *judged.share_of_peak);
  if (!judged.limits.empty()) tags.text("limit", limit_in_full(judged.limits.front()));
  return {&judged.measurement};
}

std::vector<const Measurement*> tag_figures(CaseTags& tags, WorstRatio& worst,
                                            const ComparedCase& compared,
                                            const Comparison& comparison) {
  tags.figures("base_", compared.base);
  tags.figures("candidate_", compared.candidate);
  if (const auto& ratio = compared.ratio) {
    worst.add(compared.name(), ratio->estimate);
    const std::string name = name_of(comparison.metric) + "_ratio";
    tags.number(name, ratio->estimate);
    tags.number("low_" + name, ratio->low);
    tags.number("high_" + name, ratio->high);
    tags.number("limit_" + name,
                1 + (compared.device ? default_tolerance(/*on_gpu=*/false) : comparison.tolerance));
  }
  return {&compared.base, &compared.candidate};
}

template <class Result>
std::string tags_of_cases(const Result& result) {
  std::string output;
  WorstRatio worst;
  bool has_measured = false;
  int disturbed_cases = 0;
  for (const auto& judged : result.cases) {
    CaseTags tags(output, judged.name());
    Strings disturbances;
    for (const Measurement* side : tag_figures(tags, worst, judged, result)) {
      has_measured = has_measured || !side->samples.empty();
      for (const auto& sign : side->disturbances()) add_once(disturbances, sign);
    }
    if (!disturbances.empty()) ++disturbed_cases;
    tags.verdict(judged.verdict, judged.reason);
    tags.lines("disturbances", disturbances);
    tags.lines("warnings", warnings_about(judged));
  }
  CaseTags(output, "result").lines("warnings", warnings_about(result));
  CaseTags(output).text("commit", result.provenance.commit_in_brief());
  if (!has_measured && worst.case_name.empty()) return output;

  // These have the same name in every test, so CDash can show them as columns.
  std::string columns;
  CaseTags test(columns);
  test.number("worst_ratio", worst.ratio);
  test.text("worst_case", worst.case_name.empty() ? "none: no case was judged" : worst.case_name);
  test.number("disturbed_cases", disturbed_cases);
  return columns + output;
}

}  // namespace

bool is_in_dashboard() { return !environment_variable("DASHBOARD_TEST_FROM_CTEST").empty(); }

std::string ctest_tags(const RunResult& result) { return tags_of_cases(result); }

std::string ctest_tags(const Comparison& comparison) { return tags_of_cases(comparison); }

std::string ctest_tags(const std::vector<Change>& changes) {
  std::string output;
  CaseTags test(output);
  const std::size_t unanswered = count_unanswered(changes);
  test.number("worst_ratio", unanswered > 0 ? changes[0].point.ratio : 1);
  test.text("worst_case", unanswered > 0 ? changes[0].label : "none: no slowdown is unanswered");
  test.number("unanswered", static_cast<double>(unanswered));
  return output;
}

std::string ctest_tags(const Sweep& sweep) {
  std::string output;
  CaseTags test(output);
  const auto slowdown =
      find_if(sweep.findings, [](auto& one) { return one.worst.verdict == SweepVerdict::slower; });
  const bool has_slowdown = slowdown != sweep.findings.end();
  test.number("worst_ratio", has_slowdown ? slowdown->worst.ratio.value().estimate : 1);
  test.text("worst_case", has_slowdown ? slowdown->name : "none: no slowdown was found");
  test.number("findings", static_cast<double>(sweep.findings.size()));
  test.number("cases_run", static_cast<double>(sweep.cases_run()));
  test.number("ops_covered", static_cast<double>(sweep.ops_covered()));
  for (const auto& finding : sweep.findings) {
    CaseTags tags(output, finding.name);
    tags.text("verdict", name_of(finding.worst.verdict));
    if (finding.worst.ratio) tags.number("wall_ratio", finding.worst.ratio->estimate);
  }
  return output;
}

std::string ctest_output(const std::string& tags, const std::string& summary,
                         const std::string& body) {
  const std::string text = trim(summary) + (trim(body).empty() ? "" : "\n\n" + trim(body));
  // Without the last word, CTest keeps only the first kilobyte of a passing test's output.
  return for_dashboard(text) + "\n\n" + details_line(summary) + tags + "CTEST_FULL_OUTPUT\n";
}

std::string for_dashboard(const std::string& text) {
  return replace_all(replace_all(anonymous(printable(text)), "<CTest", "< CTest"), "<Dart",
                     "< Dart");
}

}  // namespace perfrepro
