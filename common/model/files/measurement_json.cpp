#include "model/files/result_json.hpp"
#include "support/withheld_values.hpp"

namespace perfrepro {
namespace {

constexpr std::array<std::pair<const char*, std::optional<double> Sample::*>, 5> kSampleDetails = {
    {{"longest_ms", &Sample::longest_ms},
     {"one_off_ms", &Sample::one_off_ms},
     {"time_growth", &Sample::time_growth},
     {"memory_growth_mib", &Sample::memory_growth_mib},
     {"kept_waiting", &Sample::kept_waiting}}};

void figure_fields(Fields& io, const std::string& prefix, std::map<Metric, double>& figures) {
  for (const Metric metric : kMetrics) {
    const std::string key = prefix + key_of(metric);
    auto value = figures.count(metric) > 0 ? std::optional(figures.at(metric)) : std::nullopt;
    io.optional(key, value);
    if (io.reads() && value) figures[metric] = *value;
    io.check(key, value.value_or(0) >= 0, "a measured figure cannot be negative");
  }
}

void amount_field(Fields& io, const std::string& key, double& amount) {
  io.optional(key, amount);
  io.check(key, amount >= 0, "'" + key + "' cannot be negative");
}

void flops_and_threads(Fields& io, const std::string& key, ByPrecision& flops, int& threads) {
  io.digits = 4;
  io.optional(key, flops);
  io.check_positive(key);
  if (io.reads() && !flops.empty())
    io.input().at(key).allow_only({"float64", "float32", "tf32", "float16", "bfloat16"});
  io.optional("threads", threads);
  io.check("threads", threads > 0 || !io.reads() || !io.input().find("threads"),
           "'threads' must be 1 or more");
}

/// The medians over processes, so that a reader need not compute them.
void summary_fields(Fields& io, const Measurement& measurement) {
  const auto add = [&](const std::string& key, std::optional<double> value) {
    io.optional(key, value);
  };
  const auto& samples = measurement.samples;
  for (const Metric metric : kMetrics) {
    add(key_of(metric), measurement.figure(metric));
    if (any_of(samples, [&](const auto& sample) { return sample.means.count(metric) > 0; }))
      add("mean_" + key_of(metric), measurement.figure(metric, Statistic::over_calls));
  }
  for (const auto& [key, member] : kSampleDetails) add(key, measurement.in_most_processes(member));
  if (!samples.empty()) io.derived("calls", measurement.calls());
  add("launches", measurement.launches());
  if (const auto rate = measurement.items_per_second())
    add("items_per_second", round_to_digits(*rate, 4));
  Phases phases = measurement.phases();
  io.optional("phases", phases);
  io.derived("disturbances", measurement.disturbances());
  io.derived("processes", samples.size());
}

}  // namespace

void fields(Fields& io, Environment& environment) {
  if (io.writes()) io.transfer(environment.facts);
  io.always("settings", environment.settings);
  io.always("libraries", environment.libraries);
  if (io.when(!environment.packages.empty())) {
    io.always("packages", environment.packages);
    io.always("imported", environment.imported);
  }
  if (!io.reads()) return;
  for (const auto& [key, value] : io.input().members()) {
    if (value.is_text()) environment.facts[key] = value.text();
  }
  for (auto& [key, value] : environment.settings) value = withhold(key, value);
  environment.separate_packages();
}

void fields(Fields& io, Work& work) {
  flops_and_threads(io, "flops", work.flops, work.threads);
  amount_field(io, "bytes", work.bytes);
  amount_field(io, "new_bytes", work.new_bytes);
  amount_field(io, "ops", work.ops);
  io.check("", !work.flops.empty() || work.bytes + work.ops > 0,
           "work needs 'flops', 'bytes' or 'ops'");
  io.check("new_bytes", work.new_bytes <= work.bytes, "'new_bytes' is a part of 'bytes'");
}

void fields(Fields& io, Peaks& peaks) {
  flops_and_threads(io, "flops_per_second", peaks.flops_per_second, peaks.threads);
  io.required("bytes_per_second", peaks.bytes_per_second);
  amount_field(io, "new_bytes_per_second", peaks.new_bytes_per_second);
  io.required("launch_ms", peaks.launch_ms);
  amount_field(io, "synchronize_ms", peaks.synchronize_ms);
  for (const char* key : {"bytes_per_second", "launch_ms"}) io.check_positive(key);
}

void fields(Fields& io, Phase& phase) {
  io.required("name", phase.name);
  io.required("ms", phase.ms);
}

void fields(Fields& io, Sample& sample) {
  io.required("round", sample.round);
  io.required("calls", sample.calls);
  figure_fields(io, "", sample.figures);
  figure_fields(io, "mean_", sample.means);
  for (const auto& [key, member] : kSampleDetails) io.optional(key, sample.*member);
  io.optional("parent", sample.parent);
  io.optional("calls_asked", sample.calls_asked);
  io.optional("launches", sample.launches);
  io.optional("launching_ms", sample.launching_ms);
  io.optional("turns_ms", sample.turns_ms);
  io.optional("phases", sample.phases);
  io.optional("disturbances", sample.disturbances);
  io.digits = 4;
  io.optional("calls_ms", sample.calls_ms);
}

void fields(Fields& io, Check& check) {
  io.digits = 3;
  if (io.when(!check.reference.empty())) {
    io.always("passed", check.passed);
    io.always("reference", check.reference);
    io.always("error", check.error);
    io.always("allowed_error", check.allowed_error);
  }
  io.optional("reason", check.reason);
  io.optional("compared_across_stacks", check.is_compared_across_stacks);
}

void fields(Fields& io, KnownCure& cure) {
  io.always("case", cure.case_name);
  io.always("python", cure.python);
  io.always("effect", cure.effect);
}

void fields(Fields& io, JobNotes& job) {
  io.always("projected", job.is_projected);
  io.always("is_cycle", job.is_cycle);
  io.always("not_seen", job.not_seen);
}

void compile_time_fields(Fields& io, Phases& phases) {
  if (io.writes()) {
    for (const auto& [name, ms] : phases) io.output()["compile_ms"][name] = round_to_digits(ms, 4);
  } else if (const auto times = io.input().find("compile_ms")) {
    for (const auto& [name, ms] : times->members()) phases.push_back({name, ms.number()});
  }
}

void fields(Fields& io, CaseNotes& notes) {
  io.optional("compiles", notes.compiles);
  compile_time_fields(io, notes.compile_phases);
  io.optional("known_cure", notes.cure);
  io.optional("is_timer", notes.is_timer);
  io.optional("is_command", notes.is_command);
  io.flatten("projected", notes.job);
  io.optional("work", notes.work);
  io.optional("settings", notes.settings);
  io.optional("remark", notes.remark);
  if (io.when(!notes.items_name.empty())) io.always("items", notes.items);
  io.optional("items_name", notes.items_name);
}

void fields(Fields& io, Summand& summand) {
  io.required("count", summand.count);
  io.required("traced_share", summand.traced_share);
}

void fields(Fields& io, Fault& fault) {
  io.required("verdict", fault.verdict);
  io.always("reason", fault.reason);
}

void fields(Fields& io, Measurement& measurement) {
  io.optional("name", measurement.name);
  if (io.writes()) summary_fields(io, measurement);
  fields(io, measurement.notes);
  io.flatten("count", measurement.summand);
  io.optional("is_sum", measurement.is_sum);
  io.optional("check", measurement.check);
  io.optional("fault", measurement.fault);
  io.always("samples", measurement.samples);
}

}  // namespace perfrepro
