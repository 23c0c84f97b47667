#include "model/protocol.hpp"

#include <nlohmann/json.hpp>

#include "model/files/result_json.hpp"

namespace perfrepro::protocol {
namespace {

/// Each message names its members once, for writing and for reading alike.
template <class Message, class Field>
void fields_of(Message& message, const Field& field) {
  const auto each = [&](auto&... members) { (field(members), ...); };
  auto& m = message;
  if constexpr (std::is_same_v<Message, Setup>)
    each(m.device.gpu, m.threads, m.settings, m.profiles);
  if constexpr (std::is_same_v<Message, TimingJob>) {
    each(m.round.cases, m.round.detailed, m.round.deciding, m.round.calls, m.round.stretch);
    each(m.to_check, m.is_brief, m.company.has_partner, m.company.takes_turns, m.own_processes);
  }
  if constexpr (std::is_same_v<Message, TracingJob>) {
    each(m.cases, m.file, m.for_replay, m.is_brief);
    each(m.python.fewest_calls, m.python.most_calls, m.python.uses_profiler,
         m.python.reads_indices);
  }
  if constexpr (std::is_same_v<Message, Turn>) each(m.is_long, m.partner_needs_more);
  if constexpr (std::is_same_v<Message, CaseList>) each(m.on_cpu, m.on_gpu);
  if constexpr (std::is_same_v<Message, Ready> || std::is_same_v<Message, Loaded>)
    each(m.environment);
  if constexpr (std::is_same_v<Message, Ready> || std::is_same_v<Message, Done>)
    each(m.footprint.host.used, m.footprint.host.free, m.footprint.gpu.used, m.footprint.gpu.free);
  if constexpr (std::is_same_v<Message, Began>) each(m.case_name, m.stage);
  if constexpr (std::is_same_v<Message, Sampled>)
    each(m.case_name, m.sample, m.notes, m.outputs, m.is_complete);
  if constexpr (std::is_same_v<Message, Checked>) each(m.case_name, m.check);
  if constexpr (std::is_same_v<Message, Skipped>) each(m.case_name, m.reason, m.is_error);
  if constexpr (std::is_same_v<Message, Note>) each(m.text);
  if constexpr (std::is_same_v<Message, Waiting>)
    each(m.cases_left, m.step, m.needs_more, m.has_background_work);
  if constexpr (std::is_same_v<Message, Failed>) each(m.reason);
}

template <class Value>
Json field_json(const Value& value) {
  return value;
}
Json field_json(const Environment& value) { return to_json(value); }
Json field_json(const Sample& value) { return to_json(value); }
Json field_json(const CaseNotes& value) { return to_json(value); }
Json field_json(const Outputs& value) { return to_json(value); }
Json field_json(const Check& value) { return to_json(value); }

template <class Value>
void read_field(const JsonNode& node, Value& value) {
  try {
    value = node.raw().get<Value>();
  } catch (const Json::exception& error) {
    node.fail(error.what());
  }
}
void read_field(const JsonNode& node, Environment& value) { value = read_environment(node); }
void read_field(const JsonNode& node, Sample& value) { value = read_sample(node); }
void read_field(const JsonNode& node, CaseNotes& value) { value = read_case_notes(node); }
void read_field(const JsonNode& node, Outputs& value) { value = read_outputs(node); }
void read_field(const JsonNode& node, Check& value) { value = read_check(node); }

// Both ends are of one build, so a message goes by its place in the variant.
template <class Variant>
std::string write_message(Variant message) {
  Json json = {{"type", message.index()}, {"fields", Json::array()}};
  const auto write = [&](const auto& value) { json["fields"].push_back(field_json(value)); };
  std::visit([&](auto& held) { fields_of(held, write); }, message);
  return json_line(json);
}

template <class Variant, std::size_t kType = 0>
Variant read_message(const JsonNode& root) {
  if constexpr (kType == std::variant_size_v<Variant>) {
    root.fail("there is no such type of message");
  } else {
    if (root.at("type").integer() != kType) return read_message<Variant, kType + 1>(root);
    std::variant_alternative_t<kType, Variant> message{};
    const auto fields = root.at("fields").items();
    std::size_t next = 0;
    fields_of(message, [&](auto& value) {
      if (next == fields.size()) root.fail("a field is missing");
      read_field(fields[next++], value);
    });
    return message;
  }
}

}  // namespace

std::string to_line(const Request& request) { return write_message(request); }
std::string to_line(const Event& event) { return write_message(event); }

Request parse_request(std::string line) {
  return read_message<Request>(JsonNode::parse(std::move(line), "request"));
}

Event parse_event(std::string line) {
  return read_message<Event>(JsonNode::parse(std::move(line), "event"));
}

}  // namespace perfrepro::protocol
