#include "model/protocol.hpp"

#include <limits>

#include "model/files/result_json.hpp"

namespace perfrepro {

void fields(Fields& io, Outputs::Tensor& tensor) {
  io.always("shape", tensor.shape);
  io.always("values", tensor.values);
  io.always("is_coarse", tensor.is_coarse);
  io.always("is_finite", tensor.is_finite);
}

void fields(Fields& io, Outputs& outputs) {
  io.allows_nan = true;
  io.always("tensors", outputs.tensors);
  io.optional("draws", outputs.draws);
}

}  // namespace perfrepro

namespace perfrepro::protocol {

const Strings& names_of(Stage /*any*/) {
  static const Strings names = {"timing", "device_time", "check", "profile"};
  return names;
}

namespace {

/// Each message names its members once, for writing and for reading alike.
template <class Message, class Field>
void fields_of(Message& message, const Field& field) {
  const auto each = [&](auto&... members) { (field(members), ...); };
  auto& m = message;
  if constexpr (std::is_same_v<Message, Setup>)
    each(m.device.gpu, m.threads, m.settings, m.profiles);
  if constexpr (std::is_same_v<Message, TimingJob>) {
    each(m.round.cases, m.round.detailed, m.round.deciding, m.round.calls,
         m.round.sample_time_factor);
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

template <class Message>
void transfer(Fields io, Message& message) {
  io.digits = std::numeric_limits<double>::max_digits10;
  int place = 0;
  fields_of(message, [&](auto& value) { io.required(std::to_string(place++), value); });
}

// Both ends are of one build, so a message goes by its place in the variant.
template <class Variant>
std::string write_message(Variant message) {
  Json json = {{"type", message.index()}};
  std::visit([&](auto& held) { transfer(Fields(json), held); }, message);
  return json_line(json);
}

template <class Variant, std::size_t kType = 0>
Variant read_message(const JsonNode& root) {
  if constexpr (kType == std::variant_size_v<Variant>) {
    root.fail("there is no such type of message");
  } else {
    if (root.at("type").integer() != kType) return read_message<Variant, kType + 1>(root);
    std::variant_alternative_t<kType, Variant> message{};
    transfer(Fields(root), message);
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
