#include <nlohmann/json.hpp>

#include "model/files/result_json.hpp"
#include "model/stack_text.hpp"
#include "support/units.hpp"
#include "support/withheld_values.hpp"

namespace perfrepro {
namespace {

/// Far finer than any timing repeats, and half the size of a full double.
double stored(double value) { return round_to_digits(value, 7); }

Json phases_json(const Phases& phases) {
  Json list = Json::array();
  for (const auto& phase : phases) list.push_back({{"name", phase.name}, {"ms", stored(phase.ms)}});
  return list;
}

void add_measurement(Json& json, const Measurement& measurement) {
  for (const Metric metric : kMetrics) {
    if (const auto figure = measurement.figure(metric)) json[key_of(metric)] = stored(*figure);
  }
  for (const Metric metric : kMetrics) {
    const auto has_mean = [&](const auto& sample) { return sample.means.count(metric) > 0; };
    if (std::any_of(measurement.samples.begin(), measurement.samples.end(), has_mean))
      json[mean_key_of(metric)] =
          stored(measurement.figure(metric, Statistic::over_calls).value_or(0));
  }
  for (const auto& [key, member] : kSampleDetails) {
    if (const auto value = measurement.in_most_processes(member)) json[key] = stored(*value);
  }
  if (!measurement.samples.empty()) json["calls"] = measurement.calls();
  if (const auto launches = measurement.launches()) json["launches"] = *launches;
  if (const auto phases = measurement.phases(); !phases.empty())
    json["phases"] = phases_json(phases);
  json.update(to_json(measurement.notes));
  if (const auto rate = measurement.items_per_second())
    json["items_per_second"] = round_to_digits(*rate, 4);
  if (const auto& summand = measurement.summand)
    json.update({{"count", summand->count}, {"traced_share", stored(summand->traced_share)}});
  if (measurement.is_sum) json["is_sum"] = true;
  if (measurement.check) json["check"] = to_json(*measurement.check);
  if (measurement.fault) {
    json["fault"] = {{"verdict", name_of(measurement.fault->verdict)},
                     {"reason", measurement.fault->reason}};
  }
  json["disturbances"] = measurement.disturbances();
  json["processes"] = measurement.samples.size();
  json["samples"] = Json::array();
  for (const auto& sample : measurement.samples) json["samples"].push_back(to_json(sample));
}

void add_compared_workload(Json& side, const ComparedWorkload& workload) {
  side["workload"] = workload.name;
  if (!workload.path.empty()) side["path"] = workload.path;
}

Json verdict_json(const std::string& name, Verdict verdict, const std::string& reason) {
  Json json = {{"name", name}, {"verdict", name_of(verdict)}};
  if (!reason.empty()) json["reason"] = reason;
  return json;
}

Json limit_json(const LimitResult& limit) {
  Json json = {{"metric", name_of(limit.metric)}, {"verdict", name_of(limit.verdict)}};
  if (limit.relative_to.empty()) {
    json["unit"] = unit_of(limit.metric);
  } else {
    json["relative_to"] = limit.relative_to;
  }
  json["limit"] = limit.limit;
  json["measured"] = stored(limit.measured.estimate);
  json["low"] = stored(limit.measured.low);
  json["high"] = stored(limit.measured.high);
  if (limit.recorded) json["recorded"] = *limit.recorded;
  if (!limit.recorded_on.empty()) json["recorded_on"] = withhold_in_stack(limit.recorded_on);
  if (limit.roofline_ms) json["roofline_ms"] = stored(*limit.roofline_ms);
  json["catches"] = round_to_digits(limit.catches(), 3);
  json["source"] = limit.source;
  return json;
}

}  // namespace

Json result_header(const std::string& kind, const Provenance& provenance) {
  Json json = {{"format", kResultFormat},
               {"kind", kind},
               {"perfrepro", provenance.release.empty() ? PERFREPRO_VERSION : provenance.release},
               {"command", provenance.command},
               {"started", provenance.started},
               {"seconds", round_to_digits(provenance.seconds, 4)},
               {"interrupted", provenance.interrupted}};
  if (!provenance.workload_command.empty()) json["workload_command"] = provenance.workload_command;
  if (!provenance.commit.empty())
    json.update({{"commit", provenance.commit}, {"dirty", provenance.is_dirty}});
  return json;
}

Json to_json(const Environment& environment) {
  Json json = Json::object();
  for (const auto& [key, value] : environment.facts) json[key] = value;
  json["settings"] = environment.settings;
  json["libraries"] = environment.libraries;
  if (!environment.packages.empty())
    json.update({{"packages", environment.packages}, {"imported", environment.imported}});
  return json;
}

Json to_json(const Sample& sample) {
  Json json = {{"round", sample.round}, {"calls", sample.calls}};
  for (const auto& [metric, value] : sample.figures) json[key_of(metric)] = stored(value);
  for (const auto& [metric, value] : sample.means) json[mean_key_of(metric)] = stored(value);
  for (const auto& [key, member] : kSampleDetails) {
    if (const auto& value = sample.*member) json[key] = stored(*value);
  }
  if (sample.parent != 0) json["parent"] = sample.parent;
  if (sample.calls_asked != 0) json["calls_asked"] = sample.calls_asked;
  if (sample.launches) json["launches"] = *sample.launches;
  if (sample.launching_ms) json["launching_ms"] = stored(*sample.launching_ms);
  for (const double ms : sample.turns_ms) json["turns_ms"].push_back(stored(ms));
  for (const double ms : sample.calls_ms) json["calls_ms"].push_back(round_to_digits(ms, 4));
  if (!sample.phases.empty()) json["phases"] = phases_json(sample.phases);
  if (!sample.disturbances.empty()) json["disturbances"] = sample.disturbances;
  return json;
}

Json to_json(const Check& check) {
  Json json = Json::object();
  if (!check.reference.empty()) {
    json = {{"passed", check.passed},
            {"reference", check.reference},
            {"error", round_to_digits(check.error, 3)},
            {"allowed_error", round_to_digits(check.allowed_error, 3)}};
  }
  if (!check.reason.empty()) json["reason"] = check.reason;
  if (check.is_compared_across_stacks) json["compared_across_stacks"] = true;
  return json;
}

Json to_json(const Outputs& outputs) {
  Json json = {{"tensors", Json::array()}};
  for (const auto& tensor : outputs.tensors) {
    json["tensors"].push_back({{"shape", tensor.shape},
                               {"values", tensor.values},
                               {"is_coarse", tensor.is_coarse},
                               {"is_finite", tensor.is_finite}});
  }
  if (outputs.draws) json["draws"] = *outputs.draws;
  return json;
}

Json to_json(const CaseNotes& notes) {
  Json json = Json::object();
  if (notes.compiles) json["compiles"] = true;
  for (const auto& phase : notes.compile_phases)
    json["compile_ms"][phase.name] = round_to_digits(phase.ms, 4);
  if (const auto& cure = notes.cure) {
    json["known_cure"] = {
        {"case", cure->case_name}, {"python", cure->python}, {"effect", cure->effect}};
  }
  if (notes.is_timer) json["is_timer"] = true;
  if (notes.is_command) json["is_command"] = true;
  if (const auto& job = notes.job)
    json.update({{"projected", job->is_projected},
                 {"is_cycle", job->is_cycle},
                 {"not_seen", job->not_seen}});
  if (notes.work) json["work"] = to_json(*notes.work);
  if (!notes.settings.empty()) json["settings"] = notes.settings;
  if (!notes.remark.empty()) json["remark"] = notes.remark;
  if (!notes.items_name.empty())
    json.update({{"items", notes.items}, {"items_name", notes.items_name}});
  return json;
}

Json to_json(const MeasuredStack& measured) {
  Json json = {{"stack", measured.stack}};
  if (const auto label = shown_name(measured.stack); label != measured.stack) json["label"] = label;
  json["environment"] = to_json(measured.environment);
  return json;
}

Json to_json(const std::vector<EnvironmentDifference>& differences) {
  Json list = Json::array();
  for (const auto& difference : differences) {
    list.push_back({{"key", difference.key},
                    {"base", difference.base},
                    {"candidate", difference.candidate},
                    {"unexpected", difference.unexpected}});
    if (!difference.package().empty()) list.back()["imported"] = difference.is_imported;
  }
  return list;
}

Json to_json(const RunResult& result) {
  Json json = result_header("run", result.provenance);
  json["summary"] = result.summary;
  json["notes"] = result.notes;
  json["cases_without_verdict"] = cases_without_verdict(result);
  json.update(to_json(result.measured));
  if (!result.workload_files.empty()) json["workloads"] = result.workload_files;
  if (result.peaks) json["peaks"] = to_json(*result.peaks);
  json["cases"] = Json::array();
  for (const auto& judged : result.cases) {
    Json entry = verdict_json(judged.measurement.name, judged.verdict, judged.reason);
    entry["limits"] = Json::array();
    for (const auto& limit : judged.limits) entry["limits"].push_back(limit_json(limit));
    if (judged.share_of_peak) entry["share_of_peak"] = round_to_digits(*judged.share_of_peak, 3);
    if (!judged.own_facts.empty()) entry["environment"] = judged.own_facts;
    add_measurement(entry, judged.measurement);
    json["cases"].push_back(std::move(entry));
  }
  return json;
}

Json to_json(const Comparison& comparison) {
  Json json = result_header("compare", comparison.provenance);
  json["summary"] = comparison.summary;
  json["notes"] = comparison.notes;
  json["cases_without_verdict"] = cases_without_verdict(comparison);
  json["metric"] = name_of(comparison.metric);
  json["tolerance_percent"] = stored(comparison.tolerance * 100);
  json["side_by_side"] = comparison.side_by_side;
  json["base"] = to_json(comparison.base);
  json["candidate"] = to_json(comparison.candidate);
  if (const auto& workloads = comparison.workloads) {
    add_compared_workload(json["base"], workloads->first);
    add_compared_workload(json["candidate"], workloads->second);
  }
  if (!comparison.workload_files.empty()) json["workloads"] = comparison.workload_files;
  json["differences"] = to_json(comparison.differences);
  json["cases"] = Json::array();
  for (const auto& compared : comparison.cases) {
    Json entry = verdict_json(compared.name(), compared.verdict, compared.reason);
    const auto& ratio = compared.ratio;
    entry["ratio"] = ratio ? Json(stored(ratio->estimate)) : Json();
    entry["low"] = ratio ? Json(stored(ratio->low)) : Json();
    entry["high"] = ratio ? Json(stored(ratio->high)) : Json();
    if (compared.statistic == Statistic::over_calls) entry["over_calls"] = true;
    if (compared.too_few_processes) entry["too_few_processes"] = true;
    if (compared.is_for_equal_work) entry["equal_work"] = true;
    if (const auto job = job_notes_of(compared))
      entry.update({{"projected", job->is_projected}, {"not_seen", job->not_seen}});
    entry["notes"] = compared.notes;
    if (!compared.different_values.empty()) entry["different_values"] = compared.different_values;
    if (comparison.workloads) {
      entry["base"]["name"] = compared.base.name;
      entry["candidate"]["name"] = compared.candidate.name;
    }
    add_measurement(entry["base"], compared.base);
    add_measurement(entry["candidate"], compared.candidate);
    json["cases"].push_back(std::move(entry));
  }
  return json;
}

}  // namespace perfrepro
