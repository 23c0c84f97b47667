#include "model/files/result_json.hpp"

namespace perfrepro {

const Strings& names_of(Explanation::Lead /*any*/) {
  static const Strings names = {"ops", "functions", "compile"};
  return names;
}

void fields(Fields& io, OpPart& part) {
  io.required("name", part.name);
  io.required("count", part.count);
  io.required("ms", part.ms);
  if (!io.when(!part.change.empty())) return;
  io.always("base_count", part.base_count);
  io.always("base_ms", part.base_ms);
  io.always("change", part.change);
}

void fields(Fields& io, ExplainedOp& op) {
  io.required("name", op.name);
  io.always("shapes", op.shapes);
  io.required("share", op.share);
  io.required("count", op.count);
  io.required("ms", op.ms);
  io.optional("device_ms", op.device_ms);
  io.optional("launches", op.launches);
  io.optional("base_ms", op.base_ms);
  io.optional("base_name", op.base_name);
  io.always("diagnoses", op.diagnoses);
  io.always(op.launches ? "kernels" : "nested_ops", op.parts);
}

void fields(Fields& io, ExplainedFunction& function) {
  io.required("name", function.name);
  io.always("package", function.package);
  io.always("module", function.module);
  io.always("file", function.file);
  io.required("line", function.line);
  io.required("share", function.share);
  io.required("ms", function.ms);
  io.required("calls", function.calls);
  io.always("path", function.path);
  io.always("inside", function.inside);
  io.optional("base_calls", function.base_calls);
  io.optional("changed_caller", function.changed_caller);
  io.optional("process", function.process);
}

void fields(Fields& io, CompileEvent& event) {
  io.always("function", event.function);
  io.always("file", event.file);
  io.always("line", event.line);
  io.always("reason", event.reason);
  io.always("count", event.count);
  io.optional("is_new", event.is_new);
}

void fields(Fields& io, CompileRecord& record) {
  io.always("graphs", record.graphs);
  io.always("graph_breaks", record.graph_breaks);
  io.always("recompiles", record.recompiles);
  io.always("fallbacks", record.fallbacks);
  io.always("skipped_cuda_graphs", record.skipped_cuda_graphs);
  io.always("frames_after_warm_up", record.frames_after_warm_up);
  io.optional("guard_ms", record.guard_ms);
  io.optional("eager_ms", record.eager_ms);
  compile_time_fields(io, record.phases);
  io.optional("code_file", record.code_file);
  if (io.writes()) return;
  io.always("code", record.code);
  io.always("config", record.config);
  record.merge_repeats();
}

void fields(Fields& io, Compilation& compilation) {
  fields(io, compilation.own);
  io.optional("base", compilation.base);
  io.optional("eager", compilation.eager_ratio);
}

void fields(Fields& io, ChangedDefault& changed) {
  io.always("key", changed.key);
  io.always("base", changed.base);
  io.always("candidate", changed.candidate);
}

void fields(Fields& io, RecordedTrace& trace) {
  io.always("file", trace.file);
  io.always("hardware", trace.hardware);
  io.required("steps", trace.steps);
  io.always("on_gpu", trace.on_gpu);
  io.required("ms", trace.ms);
  io.required("span_ms", trace.span_ms);
}

void fields(Fields& io, TriedCure& cure) {
  io.required("name", cure.name);
  io.always("python", cure.python);
  io.required("verdict", cure.verdict);
  io.always("effect", cure.effect);
  io.optional("is_for_snippet", cure.is_for_snippet);
  io.flatten("ratio", cure.ratio);
  io.check("ratio", cure.ratio || cure.verdict != Verdict::faster, "'ratio' is missing");
}

void fields(Fields& io, Snippet& snippet) {
  io.required("code", snippet.code);
  io.always("confirmed", snippet.confirmed);
  io.always("outcome", snippet.outcome);
}

void fields(Fields& io, Explanation& explanation) {
  header_fields(io, "explain", explanation.provenance);
  io.always("summary", explanation.summary);
  io.always("notes", explanation.notes);
  io.nullable("case", explanation.case_name);
  io.always("lead", explanation.lead);
  io.always("ops", explanation.ops);
  io.always("functions", explanation.functions);
  io.always("compile", explanation.compile);
  io.always("changed_defaults", explanation.changed_defaults);
  io.always("diagnoses", explanation.diagnoses);
  io.always("cures", explanation.cures);
  io.always("no_help", explanation.no_help);
  io.always("snippet", explanation.snippet);
  io.optional("traces", explanation.traces);
  io.optional("kernels", explanation.kernels);
  io.optional("run", explanation.run);
  io.optional("comparison", explanation.comparison);
  io.check("run", explanation.run || explanation.comparison || !explanation.traces.empty(),
           "'run' is missing");
}

}  // namespace perfrepro
