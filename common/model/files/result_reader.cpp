#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "model/files/result_json.hpp"
#include "support/withheld_values.hpp"

namespace perfrepro {
namespace {

Verdict read_verdict(const JsonNode& owner) {
  return static_cast<Verdict>(owner.at("verdict").choice("verdict", verdict_names()));
}

Metric read_metric(const JsonNode& owner) {
  return static_cast<Metric>(owner.at("metric").choice("metric", metric_names()));
}

Measurement read_measurement(const JsonNode& node, const std::string& name) {
  Measurement measurement{name};
  for (const auto& sample : node.items_of("samples")) {
    measurement.samples.push_back(read_sample(sample));
  }
  if (const auto check = node.find("check")) measurement.check = read_check(*check);
  if (const auto fault = node.find("fault")) {
    measurement.fault = Fault{read_verdict(*fault), fault->text_of("reason")};
  }
  measurement.notes = read_case_notes(node);
  if (const auto count = node.number_of("count"))
    measurement.summand = Summand{*count, node.at("traced_share").number()};
  measurement.is_sum = node.flag_of("is_sum");
  return measurement;
}

LimitResult read_limit_result(const JsonNode& node) {
  LimitResult limit{read_metric(node),           node.text_of("relative_to"),
                    node.at("limit").number(),   read_interval(node, "measured"),
                    read_verdict(node),          node.number_of("recorded"),
                    node.text_of("recorded_on"), node.text_of("source")};
  limit.roofline_ms = node.number_of("roofline_ms");
  return limit;
}

}  // namespace

Interval read_interval(const JsonNode& owner, const char* estimate_key) {
  return {owner.at(estimate_key).number(), owner.at("low").number(), owner.at("high").number()};
}

void require_kind(const JsonNode& file, const std::string& kind) {
  if (const std::string found = result_kind(file); found != kind) {
    file.at("kind").fail(fmt::format(
        "this is a result of `perfrepro {}`, where one of `perfrepro {}` is needed", found, kind));
  }
}

std::string result_kind(const JsonNode& file) {
  if (!file.find("format") || !file.find("kind")) {
    file.fail("this is not a perfrepro result, such as `perfrepro run --json FILE` writes");
  }
  file.require_format(kResultFormat);
  return file.at("kind").text();
}

Environment read_environment(const JsonNode& node) {
  Environment environment;
  for (const auto& [key, value] : node.members()) {
    if (value.is_text()) environment.facts[key] = value.text();
  }
  for (const auto& [key, value] : node.text_map_of("settings"))
    environment.settings[key] = withhold(key, value);
  environment.libraries = node.texts_of("libraries");
  environment.packages = node.text_map_of("packages");
  environment.imported = node.texts_of("imported");
  environment.separate_packages();
  return environment;
}

Sample read_sample(const JsonNode& node) {
  static const Strings keys = {key_of(kMetrics[0]), key_of(kMetrics[1]), key_of(kMetrics[2]),
                               key_of(kMetrics[3])};
  Sample sample;
  sample.round = node.at("round").integer();
  sample.calls = node.at("calls").integer();
  for (const Metric metric : kMetrics) {
    const auto figure = node.find(keys[static_cast<std::size_t>(metric)]);
    if (!figure) continue;
    if (figure->number() < 0) figure->fail("a measured figure cannot be negative");
    sample.figures[metric] = figure->number();
    if (const auto mean = node.number_of(mean_key_of(metric))) sample.means[metric] = *mean;
  }
  for (const auto& [key, member] : kSampleDetails) sample.*member = node.number_of(key);
  if (const auto parent = node.find("parent")) sample.parent = parent->integer();
  if (const auto asked = node.find("calls_asked")) sample.calls_asked = asked->integer();
  sample.launches = node.number_of("launches");
  sample.launching_ms = node.number_of("launching_ms");
  for (const auto& ms : node.items_of("turns_ms")) sample.turns_ms.push_back(ms.number());
  for (const auto& ms : node.items_of("calls_ms")) sample.calls_ms.push_back(ms.number());
  for (const auto& phase : node.items_of("phases")) {
    sample.phases.push_back({phase.at("name").text(), phase.at("ms").number()});
  }
  sample.disturbances = node.texts_of("disturbances");
  return sample;
}

Check read_check(const JsonNode& node) {
  return {node.text_of("reference"),
          node.number_of("error").value_or(0),
          node.number_of("allowed_error").value_or(0),
          !node.find("passed") || node.flag_of("passed"),
          node.text_of("reason"),
          node.flag_of("compared_across_stacks")};
}

Outputs read_outputs(const JsonNode& node) {
  const auto numbers = [](const JsonNode& list) {
    Numbers values;
    for (const auto& item : list.items())
      values.push_back(item.raw().is_null() ? NAN : item.number());
    return values;
  };
  Outputs outputs;
  for (const auto& tensor : node.items_of("tensors")) {
    outputs.tensors.push_back({tensor.text_of("shape"), numbers(tensor.at("values")),
                               tensor.flag_of("is_coarse"), tensor.flag_of("is_finite")});
  }
  if (const auto draws = node.find("draws")) outputs.draws = numbers(*draws);
  return outputs;
}

CaseNotes read_case_notes(const JsonNode& owner) {
  CaseNotes notes{owner.text_map_of("settings"), owner.number_of("items").value_or(0),
                  owner.text_of("items_name"), owner.text_of("remark"), owner.flag_of("compiles")};
  if (const auto cure = owner.find("known_cure"))
    notes.cure = KnownCure{cure->text_of("case"), cure->text_of("python"), cure->text_of("effect")};
  notes.is_timer = owner.flag_of("is_timer");
  notes.is_command = owner.flag_of("is_command");
  if (owner.find("projected"))
    notes.job =
        JobNotes{owner.flag_of("projected"), owner.flag_of("is_cycle"), owner.texts_of("not_seen")};
  if (const auto work = owner.find("work")) notes.work = read_work(*work);
  if (const auto phases = owner.find("compile_ms")) {
    for (const auto& [name, ms] : phases->members())
      notes.compile_phases.push_back({name, ms.number()});
  }
  return notes;
}

Provenance read_provenance(const JsonNode& file) {
  return {file.texts_of("command"),
          file.at("started").text(),
          file.at("seconds").number(),
          file.flag_of("interrupted"),
          file.texts_of("workload_command"),
          file.text_of("perfrepro"),
          file.text_of("commit"),
          file.flag_of("dirty")};
}

MeasuredStack read_measured_stack(const JsonNode& node) {
  return {withhold_in_stack(node.at("stack").text()), read_environment(node.at("environment"))};
}

std::vector<EnvironmentDifference> read_differences(const JsonNode& file) {
  std::vector<EnvironmentDifference> differences;
  for (const auto& node : file.items_of("differences")) {
    const std::string key = node.at("key").text();
    differences.push_back({key, withhold(key, node.text_of("base")),
                           withhold(key, node.text_of("candidate")), node.flag_of("unexpected"),
                           node.flag_of("imported")});
  }
  return differences;
}

RunResult read_run_result(const JsonNode& file) {
  require_kind(file, "run");
  RunResult result{
      read_provenance(file),  read_measured_stack(file), {},
      file.texts_of("notes"), file.text_of("summary"),   file.text_map_of("workloads")};
  if (const auto peaks = file.find("peaks")) result.peaks = read_peaks(*peaks);
  for (const auto& node : file.at("cases").items()) {
    RunCase judged{read_measurement(node, node.at("name").text()), read_verdict(node),
                   node.text_of("reason")};
    for (const auto& limit : node.items_of("limits")) {
      judged.limits.push_back(read_limit_result(limit));
    }
    judged.share_of_peak = node.number_of("share_of_peak");
    judged.own_facts = node.text_map_of("environment");
    result.cases.push_back(std::move(judged));
  }
  return result;
}

Comparison read_comparison(const JsonNode& file) {
  require_kind(file, "compare");
  Comparison comparison;
  comparison.provenance = read_provenance(file);
  comparison.base = read_measured_stack(file.at("base"));
  comparison.candidate = read_measured_stack(file.at("candidate"));
  comparison.metric = read_metric(file);
  comparison.tolerance = file.at("tolerance_percent").number() / 100;
  comparison.side_by_side = file.flag_of("side_by_side");
  comparison.differences = read_differences(file);
  comparison.workload_files = file.text_map_of("workloads");
  if (file.at("base").find("workload")) {
    const auto workload = [&](const char* side) {
      return ComparedWorkload{file.at(side).at("workload").text(), file.at(side).text_of("path")};
    };
    comparison.workloads = {workload("base"), workload("candidate")};
  }
  comparison.notes = file.texts_of("notes");
  comparison.summary = file.text_of("summary");
  for (const auto& node : file.at("cases").items()) {
    const std::string name = node.at("name").text();
    const auto measurement = [&](const JsonNode& side) {
      return read_measurement(side, side.find("name") ? side.at("name").text() : name);
    };
    ComparedCase compared{measurement(node.at("base")), measurement(node.at("candidate")),
                          read_verdict(node), node.text_of("reason")};
    if (node.find("ratio")) compared.ratio = read_interval(node, "ratio");
    if (node.flag_of("over_calls")) compared.statistic = Statistic::over_calls;
    compared.is_for_equal_work = node.flag_of("equal_work");
    compared.too_few_processes = node.flag_of("too_few_processes");
    compared.notes = node.texts_of("notes");
    compared.different_values = node.text_of("different_values");
    comparison.cases.push_back(std::move(compared));
  }
  return comparison;
}

}  // namespace perfrepro
