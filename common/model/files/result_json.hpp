#pragma once

#include "model/files/roofline_json.hpp"
#include "model/result.hpp"
#include "support/json.hpp"

/// The result format. Readers pass over keys that they do not know, so keys can be added freely.
namespace perfrepro {

constexpr int kResultFormat = 1;

/// "mean_wall_ms".
inline std::string mean_key_of(Metric metric) { return "mean_" + key_of(metric); }

/// What a sample tells of its calls beside the four figures, by key.
constexpr std::array<std::pair<const char*, std::optional<double> Sample::*>, 5> kSampleDetails = {
    {{"longest_ms", &Sample::longest_ms},
     {"one_off_ms", &Sample::one_off_ms},
     {"time_growth", &Sample::time_growth},
     {"memory_growth_mib", &Sample::memory_growth_mib},
     {"kept_waiting", &Sample::kept_waiting}}};

/// The members that every result file begins with.
Json result_header(const std::string& kind, const Provenance& provenance);

/// "run", "compare" and so on, after checking that this is a result in a format that we read.
std::string result_kind(const JsonNode& file);

void require_kind(const JsonNode& file, const std::string& kind);

Json to_json(const Environment& environment);
Json to_json(const Sample& sample);
Json to_json(const Check& check);
Json to_json(const Outputs& outputs);
/// Members for the object of a measurement.
Json to_json(const CaseNotes& notes);
Json to_json(const MeasuredStack& measured);
Json to_json(const std::vector<EnvironmentDifference>& differences);
Json to_json(const RunResult& result);
Json to_json(const Comparison& comparison);

Environment read_environment(const JsonNode& node);
Interval read_interval(const JsonNode& owner, const char* estimate_key);
Sample read_sample(const JsonNode& node);
Check read_check(const JsonNode& node);
Outputs read_outputs(const JsonNode& node);
CaseNotes read_case_notes(const JsonNode& owner);
Provenance read_provenance(const JsonNode& file);
MeasuredStack read_measured_stack(const JsonNode& node);
std::vector<EnvironmentDifference> read_differences(const JsonNode& file);
RunResult read_run_result(const JsonNode& file);
Comparison read_comparison(const JsonNode& file);

}  // namespace perfrepro
