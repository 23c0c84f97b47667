#pragma once

#include "model/bisection.hpp"
#include "model/explanation.hpp"
#include "model/reduction.hpp"
#include "model/sweep.hpp"
#include "support/fields.hpp"

/// The result format, which docs/result.schema.json publishes. Readers pass over keys that they do
/// not know, so keys can be added freely.
namespace perfrepro {

constexpr int kResultFormat = 1;

/// "run", "compare" and so on, after checking that this is a result in a format that we read.
std::string result_kind(const JsonNode& file);

/// The members that every result file begins with.
void header_fields(Fields& io, const std::string& kind, Provenance& provenance);
Json result_header(const std::string& kind, Provenance provenance);

/// An object with the milliseconds of each phase of compiling, under `compile_ms`.
void compile_time_fields(Fields& io, Phases& phases);

void fields(Fields& io, Environment& environment);
void fields(Fields& io, Work& work);
void fields(Fields& io, Peaks& peaks);
void fields(Fields& io, Sample& sample);
void fields(Fields& io, Check& check);
void fields(Fields& io, CaseNotes& notes);
void fields(Fields& io, Measurement& measurement);
void fields(Fields& io, MeasuredStack& measured);
void fields(Fields& io, EnvironmentDifference& difference);
void fields(Fields& io, RunResult& result);
void fields(Fields& io, Comparison& comparison);
void fields(Fields& io, Bisection& bisection);
/// Also for what perfrepro_worker/compile_log.py writes. Events at one place become one.
void fields(Fields& io, CompileRecord& record);
void fields(Fields& io, Snippet& snippet);
void fields(Fields& io, Explanation& explanation);
void fields(Fields& io, Sweep& sweep);
/// It is only written.
void fields(Fields& io, Reduction& reduction);

}  // namespace perfrepro
