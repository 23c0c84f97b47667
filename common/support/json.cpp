#include "support/json.hpp"

#include <fmt/format.h>

#include <climits>
#include <cmath>
#include <nlohmann/json.hpp>

#include "support/errors.hpp"
#include "support/interrupt.hpp"
#include "support/json_lines.hpp"
#include "support/json_tree.hpp"

namespace perfrepro {

struct JsonNode::Document {
  std::string name;
  std::string text;
  Json root;
  bool repeats_a_key;
  /// Whoever walks a large document can then be interrupted too.
  mutable InterruptCheck interrupts = {};
};

namespace {

[[noreturn]] void fail_at(const std::string& name, const JsonFault& fault) {
  throw BadInput(fmt::format("{}:{}: {}", name, fault.line, fault.cause));
}

/// The place of `wanted` in a depth-first walk of `root`.
std::size_t walk_index(const Json& root, const Json* wanted) {
  std::vector<const Json*> pending = {&root};
  std::size_t index = 0;
  for (; !pending.empty() && pending.back() != wanted; ++index) {
    const Json* value = pending.back();
    pending.pop_back();
    if (!value->is_structured()) continue;
    for (auto child = value->rbegin(); child != value->rend(); ++child) pending.push_back(&*child);
  }
  return index;
}

}  // namespace

std::string json_line(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string json_text(const std::string& text) { return json_line(text); }

void write_json_file(const fs::path& path, const Json& value) {
  write_file_atomically(path, value.dump(2, ' ', false, Json::error_handler_t::replace) + '\n');
}

JsonNode::JsonNode(std::shared_ptr<const Document> document, const Json& value)
    : document_(std::move(document)), value_(&value) {}

JsonNode JsonNode::parse(std::string text, std::string source_name, void (*edit)(Json&)) {
  Json root;
  const JsonTreeFaults faults = build_json_tree(text, root);
  if (faults.nests_too_deeply) fail_at(source_name, {1, "the JSON is nested too deeply"});
  if (faults.is_malformed) fail_at(source_name, find_json_lines(text).syntax_error.value());
  if (edit != nullptr) edit(root);
  const auto document = std::make_shared<const Document>(
      Document{std::move(source_name), std::move(text), std::move(root), faults.repeats_a_key});
  return {document, document->root};
}

JsonNode JsonNode::load(const fs::path& path, void (*edit)(Json&)) {
  return parse(read_text_file(path), path.string(), edit);
}

JsonNode JsonNode::load_edited(const fs::path& path) {
  JsonNode root = load(path);
  if (root.document_->repeats_a_key)
    fail_at(path.string(), find_json_lines(root.document_->text).repeated_key.value());
  return root;
}

void JsonNode::fail(const std::string& cause) const {
  const std::size_t index = walk_index(document_->root, value_);
  fail_at(document_->name,
          {find_json_lines(document_->text, index + 1).of_values.at(index), cause});
}

void JsonNode::expect(bool holds, const char* wanted) const {
  document_->interrupts.step();
  if (holds) return;
  constexpr std::size_t kShownLetters = 60;
  const std::string found = value_->is_structured() ? std::string("an ") + value_->type_name()
                                                    : json_line(*value_).substr(0, kShownLetters);
  fail(fmt::format("expected {}, found {}", wanted, found));
}

std::optional<JsonNode> JsonNode::find(const std::string& key) const {
  expect(value_->is_object(), "an object");
  const auto member = value_->find(key);
  if (member == value_->end() || member->is_null()) return std::nullopt;
  return JsonNode(document_, *member);
}

JsonNode JsonNode::at(const std::string& key) const {
  auto member = find(key);
  if (!member) fail(fmt::format("'{}' is missing", key));
  return *std::move(member);
}

std::vector<JsonNode> JsonNode::items() const {
  expect(value_->is_array(), "a list");
  std::vector<JsonNode> nodes;
  for (const auto& item : *value_) nodes.push_back({document_, item});
  return nodes;
}

std::vector<std::pair<std::string, JsonNode>> JsonNode::members() const {
  expect(value_->is_object(), "an object");
  std::vector<std::pair<std::string, JsonNode>> nodes;
  for (auto member = value_->begin(); member != value_->end(); ++member) {
    nodes.emplace_back(member.key(), JsonNode(document_, *member));
  }
  return nodes;
}

bool JsonNode::is_text() const { return value_->is_string(); }

std::string JsonNode::text() const {
  expect(value_->is_string(), "text in double quotes");
  return value_->get<std::string>();
}

double JsonNode::number() const {
  expect(value_->is_number(), "a number, without quotes");
  return value_->get<double>();
}

double JsonNode::positive_number() const {
  expect(number() > 0, "a number above zero");
  return number();
}

int JsonNode::integer() const {
  expect(number() == std::floor(number()) && std::abs(number()) <= INT_MAX, "a whole number");
  return static_cast<int>(number());
}

bool JsonNode::boolean() const {
  expect(value_->is_boolean(), "true or false");
  return value_->get<bool>();
}

std::size_t JsonNode::choice(const std::string& kind, const Strings& valid) const {
  const auto found = std::find(valid.begin(), valid.end(), text());
  if (found == valid.end()) fail(unknown_name(kind, text(), valid));
  return static_cast<std::size_t>(found - valid.begin());
}

std::string JsonNode::text_of(const std::string& key) const {
  const auto member = find(key);
  return member ? member->text() : std::string();
}

std::vector<JsonNode> JsonNode::items_of(const std::string& key) const {
  const auto member = find(key);
  return member ? member->items() : std::vector<JsonNode>();
}

Strings JsonNode::texts_of(const std::string& key) const {
  return mapped(items_of(key), [](const auto& item) { return item.text(); });
}

StringMap JsonNode::text_map_of(const std::string& key) const {
  StringMap map;
  if (const auto member = find(key)) {
    for (const auto& [name, value] : member->members()) map[name] = value.text();
  }
  return map;
}

std::optional<double> JsonNode::number_of(const std::string& key) const {
  const auto member = find(key);
  return member ? std::optional(member->number()) : std::nullopt;
}

bool JsonNode::flag_of(const std::string& key) const {
  const auto member = find(key);
  return member && member->boolean();
}

void JsonNode::allow_only(const Strings& keys) const {
  for (const auto& [key, value] : members()) {
    if (!contains(keys, key)) value.fail(unknown_name("key", key, keys));
  }
}

void JsonNode::require_format(int newest) const {
  const JsonNode format = at("format");
  if (format.integer() < 1) format.fail("the format number must be 1 or more");
  if (format.integer() > newest) {
    format.fail(fmt::format("format {} comes from a newer perfrepro; this one reads up to {}",
                            format.integer(), newest));
  }
}

}  // namespace perfrepro
