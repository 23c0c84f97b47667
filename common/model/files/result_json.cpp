#include "model/files/result_json.hpp"

#include <fmt/format.h>

#include "model/stack_text.hpp"
#include "support/withheld_values.hpp"

namespace perfrepro {

std::string result_kind(const JsonNode& file) {
  if (!file.find("format") || !file.find("kind"))
    file.fail("this is not a perfrepro result, such as `perfrepro run --json FILE` writes");
  file.require_format(kResultFormat);
  return file.at("kind").text();
}

void header_fields(Fields& io, const std::string& kind, Provenance& provenance) {
  const std::string found = io.reads() ? result_kind(io.input()) : kind;
  io.check("kind", found == kind,
           fmt::format("this is a result of `perfrepro {}`, where one of `perfrepro {}` is needed",
                       found, kind));
  io.derived("format", kResultFormat);
  io.derived("kind", kind);
  io.always("perfrepro", provenance.release);
  io.always("command", provenance.command);
  io.required("started", provenance.started);
  io.required("seconds", provenance.seconds);
  io.always("interrupted", provenance.interrupted);
  io.optional("workload_command", provenance.workload_command);
  io.optional("commit", provenance.commit);
  if (io.when(!provenance.commit.empty())) io.always("dirty", provenance.is_dirty);
}

Json result_header(const std::string& kind, Provenance provenance) {
  Json json;
  Fields io(json);
  header_fields(io, kind, provenance);
  return json;
}

void fields(Fields& io, MeasuredStack& measured) {
  io.required("stack", measured.stack);
  if (io.reads()) measured.stack = withhold_in_stack(measured.stack);
  if (io.writes() && shown_name(measured.stack) != measured.stack)
    io.derived("label", shown_name(measured.stack));
  io.required("environment", measured.environment);
}

void fields(Fields& io, EnvironmentDifference& difference) {
  io.required("key", difference.key);
  for (const auto& [side, value] :
       {std::pair("base", &difference.base), {"candidate", &difference.candidate}}) {
    io.always(side, *value);
    if (io.reads()) *value = withhold(difference.key, *value);
  }
  io.always("unexpected", difference.unexpected);
  if (io.when(!difference.package().empty())) io.always("imported", difference.is_imported);
}

void fields(Fields& io, LimitResult& limit) {
  io.required("metric", limit.metric);
  io.required("verdict", limit.verdict);
  if (limit.relative_to.empty()) io.derived("unit", std::string(unit_of(limit.metric)));
  io.optional("relative_to", limit.relative_to);
  io.required("limit", limit.limit);
  io.required("measured", limit.measured.estimate);
  io.required("low", limit.measured.low);
  io.required("high", limit.measured.high);
  io.optional("recorded", limit.recorded);
  io.optional("recorded_on", limit.recorded_on);
  if (io.writes() && !limit.recorded_on.empty())
    io.derived("recorded_on", withhold_in_stack(limit.recorded_on));
  io.optional("roofline_ms", limit.roofline_ms);
  io.always("source", limit.source);
  io.digits = 3;
  io.derived("catches", limit.catches());
}

void fields(Fields& io, RunCase& judged) {
  io.required("name", judged.measurement.name);
  io.required("verdict", judged.verdict);
  io.optional("reason", judged.reason);
  io.always("limits", judged.limits);
  io.optional("environment", judged.own_facts);
  fields(io, judged.measurement);
  io.digits = 3;
  io.optional("share_of_peak", judged.share_of_peak);
}

void fields(Fields& io, RunResult& result) {
  header_fields(io, "run", result.provenance);
  io.always("summary", result.summary);
  io.always("notes", result.notes);
  io.derived("cases_without_verdict", cases_without_verdict(result));
  fields(io, result.measured);
  io.optional("workloads", result.workload_files);
  io.optional("peaks", result.peaks);
  io.required("cases", result.cases);
}

void fields(Fields& io, ComparedCase& compared) {
  std::string name = compared.name();
  io.required("name", name);
  if (io.reads()) compared.base.name = compared.candidate.name = name;
  io.required("verdict", compared.verdict);
  io.optional("reason", compared.reason);
  ratio_or_nulls(io, compared.ratio);
  bool is_over_calls = compared.statistic == Statistic::over_calls;
  io.optional("over_calls", is_over_calls);
  if (io.reads() && is_over_calls) compared.statistic = Statistic::over_calls;
  io.optional("too_few_processes", compared.too_few_processes);
  io.optional("equal_work", compared.is_for_equal_work);
  if (const auto job = job_notes_of(compared)) {
    io.derived("projected", job->is_projected);
    io.derived("not_seen", job->not_seen);
  }
  io.always("notes", compared.notes);
  io.optional("different_values", compared.different_values);
  io.required("base", compared.base);
  io.required("candidate", compared.candidate);
}

void fields(Fields& io, Comparison& comparison) {
  header_fields(io, "compare", comparison.provenance);
  io.always("summary", comparison.summary);
  io.always("notes", comparison.notes);
  io.derived("cases_without_verdict", cases_without_verdict(comparison));
  io.required("metric", comparison.metric);
  io.percent("tolerance_percent", comparison.tolerance);
  io.always("side_by_side", comparison.side_by_side);
  io.required("base", comparison.base);
  io.required("candidate", comparison.candidate);
  // Two workloads are named inside their sides.
  if (io.reads() && io.input().at("base").find("workload")) comparison.workloads.emplace();
  if (auto& both = comparison.workloads) {
    for (const auto& [key, workload] :
         {std::pair("base", &both->first), {"candidate", &both->second}}) {
      Fields side = io.enter(key).value();
      side.required("workload", workload->name);
      side.optional("path", workload->path);
    }
  }
  io.optional("workloads", comparison.workload_files);
  io.always("differences", comparison.differences);
  io.required("cases", comparison.cases);
}

}  // namespace perfrepro
