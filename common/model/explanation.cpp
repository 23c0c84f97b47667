#include "model/explanation.hpp"

#include <nlohmann/json.hpp>

#include "model/files/result_json.hpp"
#include "support/units.hpp"

namespace perfrepro {
namespace {

double brief(double value) { return round_to_digits(value, 5); }

Json parts_json(const std::vector<OpPart>& parts) {
  Json list = Json::array();
  for (const auto& part : parts) {
    list.push_back({{"name", part.name}, {"count", brief(part.count)}, {"ms", brief(part.ms)}});
    if (part.change.empty()) continue;
    list.back().update({{"base_count", brief(part.base_count)},
                        {"base_ms", brief(part.base_ms)},
                        {"change", part.change}});
  }
  return list;
}

std::vector<OpPart> read_parts(const std::vector<JsonNode>& nodes) {
  std::vector<OpPart> parts;
  parts.reserve(nodes.size());
  for (const auto& part : nodes) {
    parts.push_back({part.at("name").text(), part.at("count").number(), part.at("ms").number(),
                     part.number_of("base_count").value_or(0),
                     part.number_of("base_ms").value_or(0), part.text_of("change")});
  }
  return parts;
}

Json op_json(const ExplainedOp& op) {
  Json json = {{"name", op.name},
               {"shapes", op.shapes},
               {"share", brief(op.share)},
               {"count", brief(op.count)},
               {"ms", brief(op.ms)}};
  if (op.device_ms) json["device_ms"] = brief(*op.device_ms);
  if (op.launches) json["launches"] = round_to_digits(*op.launches, 9);
  if (op.base_ms) json["base_ms"] = brief(*op.base_ms);
  if (!op.base_name.empty()) json["base_name"] = op.base_name;
  json["diagnoses"] = op.diagnoses;
  json[op.launches ? "kernels" : "nested_ops"] = parts_json(op.parts);
  return json;
}

ExplainedOp read_explained_op(const JsonNode& node) {
  ExplainedOp op{node.at("name").text(),     node.text_of("shapes"),    node.at("share").number(),
                 node.at("count").number(),  node.at("ms").number(),    node.number_of("device_ms"),
                 node.number_of("launches"), node.number_of("base_ms"), node.text_of("base_name"),
                 node.texts_of("diagnoses")};
  op.parts = read_parts(node.items_of(op.launches ? "kernels" : "nested_ops"));
  return op;
}

Json function_json(const ExplainedFunction& function) {
  Json json = {{"name", function.name},     {"package", function.package},
               {"module", function.module}, {"file", function.file},
               {"line", function.line},     {"share", brief(function.share)},
               {"ms", brief(function.ms)},  {"calls", brief(function.calls)},
               {"path", function.path},     {"inside", function.inside}};
  if (function.base_calls) json["base_calls"] = brief(*function.base_calls);
  if (!function.changed_caller.empty()) json["changed_caller"] = function.changed_caller;
  if (!function.process.empty()) json["process"] = function.process;
  return json;
}

ExplainedFunction read_explained_function(const JsonNode& node) {
  return {node.at("name").text(),        node.text_of("package"),   node.text_of("module"),
          node.text_of("file"),          node.at("line").integer(), node.text_of("process"),
          node.at("share").number(),     node.at("ms").number(),    node.at("calls").number(),
          node.number_of("base_calls"),  node.texts_of("path"),     node.texts_of("inside"),
          node.text_of("changed_caller")};
}

const Strings& lead_names() {
  static const Strings names = {"ops", "functions", "compile"};
  return names;
}

Json cures_json(const std::vector<TriedCure>& cures) {
  Json list = Json::array();
  for (const auto& cure : cures) {
    list.push_back({{"name", cure.name},
                    {"python", cure.python},
                    {"verdict", name_of(cure.verdict)},
                    {"effect", cure.effect}});
    if (cure.is_for_snippet) list.back()["is_for_snippet"] = true;
    if (const auto& ratio = cure.ratio)
      list.back().update({{"ratio", brief(ratio->estimate)},
                          {"low", brief(ratio->low)},
                          {"high", brief(ratio->high)}});
  }
  return list;
}

std::vector<TriedCure> read_cures(const JsonNode& file, const char* key) {
  std::vector<TriedCure> cures;
  for (const auto& node : file.items_of(key)) {
    const auto verdict =
        static_cast<Verdict>(node.at("verdict").choice("verdict", verdict_names()));
    const bool is_measured = verdict == Verdict::faster || node.find("ratio");
    cures.push_back({node.at("name").text(), node.text_of("python"), verdict,
                     is_measured ? std::optional(read_interval(node, "ratio")) : std::nullopt,
                     node.text_of("effect"), node.flag_of("is_for_snippet")});
  }
  return cures;
}

}  // namespace

void Explanation::add(const TriedCure& tried) {
  (tried.verdict == Verdict::faster ? cures : no_help).push_back(tried);
  std::stable_sort(cures.begin(), cures.end(), [](const auto& left, const auto& right) {
    return std::pair(left.is_for_snippet, left.ratio->estimate) <
           std::pair(right.is_for_snippet, right.ratio->estimate);
  });
}

Json to_json(const Explanation& explanation) {
  Json json = result_header("explain", explanation.provenance);
  json.update({{"summary", explanation.summary},
               {"notes", explanation.notes},
               {"case", explanation.case_name.empty() ? Json() : Json(explanation.case_name)},
               {"lead", lead_names().at(static_cast<std::size_t>(explanation.lead))},
               {"ops", Json::array()},
               {"functions", Json::array()},
               {"compile", explanation.compile ? to_json(*explanation.compile) : Json()},
               {"changed_defaults", Json::array()},
               {"diagnoses", explanation.diagnoses},
               {"cures", cures_json(explanation.cures)},
               {"no_help", cures_json(explanation.no_help)},
               {"snippet", nullptr}});
  for (const auto& op : explanation.ops) json["ops"].push_back(op_json(op));
  for (const auto& function : explanation.functions)
    json["functions"].push_back(function_json(function));
  for (const auto& [key, base, candidate] : explanation.changed_defaults)
    json["changed_defaults"].push_back({{"key", key}, {"base", base}, {"candidate", candidate}});
  for (const auto& trace : explanation.traces) {
    json["traces"].push_back({{"file", trace.file},
                              {"hardware", trace.hardware},
                              {"steps", trace.steps},
                              {"on_gpu", trace.on_gpu},
                              {"ms", brief(trace.ms)},
                              {"span_ms", brief(trace.span_ms)}});
  }
  if (!explanation.kernels.empty()) json["kernels"] = parts_json(explanation.kernels);
  if (const auto& snippet = explanation.snippet)
    json["snippet"] = {
        {"code", snippet->code}, {"confirmed", snippet->confirmed}, {"outcome", snippet->outcome}};
  if (explanation.run) json["run"] = to_json(*explanation.run);
  if (explanation.comparison) json["comparison"] = to_json(*explanation.comparison);
  return json;
}

Explanation read_explanation(const JsonNode& file) {
  require_kind(file, "explain");
  Explanation explanation;
  explanation.provenance = read_provenance(file);
  for (const auto& node : file.items_of("traces")) {
    explanation.traces.push_back({node.text_of("file"), node.text_of("hardware"),
                                  node.at("steps").integer(), node.flag_of("on_gpu"),
                                  node.at("ms").number(), node.at("span_ms").number()});
  }
  if (const auto comparison = file.find("comparison")) {
    explanation.comparison = read_comparison(*comparison);
  } else if (explanation.traces.empty()) {
    explanation.run = read_run_result(file.at("run"));
  }
  explanation.case_name = file.text_of("case");
  for (const auto& node : file.items_of("ops")) explanation.ops.push_back(read_explained_op(node));
  explanation.kernels = read_parts(file.items_of("kernels"));
  for (const auto& node : file.items_of("functions"))
    explanation.functions.push_back(read_explained_function(node));
  if (const auto compile = file.find("compile")) explanation.compile = read_compilation(*compile);
  if (const auto lead = file.find("lead"))
    explanation.lead = static_cast<Explanation::Lead>(lead->choice("lead", lead_names()));
  for (const auto& node : file.items_of("changed_defaults"))
    explanation.changed_defaults.push_back(
        {node.text_of("key"), node.text_of("base"), node.text_of("candidate")});
  explanation.diagnoses = file.texts_of("diagnoses");
  explanation.cures = read_cures(file, "cures");
  explanation.no_help = read_cures(file, "no_help");
  if (const auto snippet = file.find("snippet"))
    explanation.snippet = Snippet{snippet->at("code").text(), snippet->flag_of("confirmed"),
                                  snippet->text_of("outcome")};
  explanation.notes = file.texts_of("notes");
  explanation.summary = file.text_of("summary");
  return explanation;
}

}  // namespace perfrepro
