#include "model/compilation.hpp"

#include <nlohmann/json.hpp>

#include "model/files/result_json.hpp"
#include "support/units.hpp"

namespace perfrepro {
namespace {

constexpr std::array<std::pair<const char*, CompileEvents CompileRecord::*>, 3> kEventKinds = {
    {{"graph_breaks", &CompileRecord::graph_breaks},
     {"recompiles", &CompileRecord::recompiles},
     {"fallbacks", &CompileRecord::fallbacks}}};

int whole_number_of(const JsonNode& node, const char* key, int otherwise) {
  return node.find(key) ? node.at(key).integer() : otherwise;
}

CompileEvents read_compile_events(const std::vector<JsonNode>& nodes) {
  CompileEvents events;
  for (const auto& node : nodes) {
    const CompileEvent event{node.text_of("function"),          node.text_of("file"),
                             whole_number_of(node, "line", 0),  node.text_of("reason"),
                             whole_number_of(node, "count", 1), node.flag_of("is_new")};
    const auto same = std::find_if(events.begin(), events.end(), [&](const auto& other) {
      return other.place() == event.place() && other.function == event.function;
    });
    if (same == events.end()) {
      events.push_back(event);
    } else {
      same->count += event.count;
    }
  }
  return events;
}

int count_in_function(const CompileEvents& events, const CompileEvent& like) {
  int count = 0;
  for (const auto& event : events)
    count += event.file == like.file && event.function == like.function ? event.count : 0;
  return count;
}

Json compile_record_json(const CompileRecord& record) {
  Json json = {{"graphs", record.graphs}};
  for (const auto& [key, member] : kEventKinds) {
    Json& list = json[key] = Json::array();
    for (const auto& event : record.*member) {
      list.push_back({{"function", event.function},
                      {"file", event.file},
                      {"line", event.line},
                      {"reason", event.reason},
                      {"count", event.count}});
      if (event.is_new) list.back()["is_new"] = true;
    }
  }
  json["skipped_cuda_graphs"] = record.skipped_cuda_graphs;
  json["frames_after_warm_up"] = record.frames_after_warm_up;
  if (record.guard_ms) json["guard_ms"] = round_to_digits(*record.guard_ms, 4);
  if (record.eager_ms) json["eager_ms"] = round_to_digits(*record.eager_ms, 4);
  for (const auto& phase : record.phases)
    json["compile_ms"][phase.name] = round_to_digits(phase.ms, 4);
  if (!record.code_file.empty()) json["code_file"] = record.code_file;
  return json;
}

}  // namespace

std::string CompileEvent::place() const {
  return file.empty() ? function : file + ":" + std::to_string(line);
}

CompileRecord read_compile_record(const JsonNode& node) {
  CompileRecord record;
  record.graphs = whole_number_of(node, "graphs", 0);
  for (const auto& [key, member] : kEventKinds)
    record.*member = read_compile_events(node.items_of(key));
  for (const auto& reason : node.texts_of("skipped_cuda_graphs"))
    add_once(record.skipped_cuda_graphs, reason);
  record.frames_after_warm_up = whole_number_of(node, "frames_after_warm_up", 0);
  record.guard_ms = node.number_of("guard_ms");
  record.eager_ms = node.number_of("eager_ms");
  record.phases = read_case_notes(node).compile_phases;
  record.code_file = node.text_of("code_file");
  record.code = node.text_of("code");
  record.config = node.text_map_of("config");
  return record;
}

void mark_new_events(Compilation& compilation) {
  for (const auto& [key, member] : kEventKinds) {
    const CompileEvents& before = compilation.base.value().*member;
    CompileEvents& after = compilation.own.*member;
    for (auto& event : after) {
      const bool was_there = std::any_of(before.begin(), before.end(), [&](const auto& other) {
        return other.place() == event.place() && other.count >= event.count;
      });
      event.is_new =
          !was_there && count_in_function(after, event) > count_in_function(before, event);
    }
    std::stable_partition(after.begin(), after.end(),
                          [](const auto& event) { return event.is_new; });
  }
}

Json to_json(const Compilation& compilation) {
  Json json = compile_record_json(compilation.own);
  if (compilation.base) json["base"] = compile_record_json(*compilation.base);
  if (const auto& ratio = compilation.eager_ratio) {
    json["eager"] = {{"ratio", round_to_digits(ratio->estimate, 4)},
                     {"low", round_to_digits(ratio->low, 4)},
                     {"high", round_to_digits(ratio->high, 4)}};
  }
  return json;
}

Compilation read_compilation(const JsonNode& node) {
  Compilation compilation{read_compile_record(node), {}, {}};
  if (const auto base = node.find("base")) compilation.base = read_compile_record(*base);
  if (const auto eager = node.find("eager"))
    compilation.eager_ratio = read_interval(*eager, "ratio");
  return compilation;
}

}  // namespace perfrepro
