#pragma once

#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "support/files.hpp"
#include "support/text.hpp"

namespace perfrepro {

using Json = nlohmann::ordered_json;

/// Bytes that are not UTF-8, as in a program's output, are replaced rather than refused.
std::string json_line(const Json& value);
/// In quotes, with escapes that Python reads too.
std::string json_text(const std::string& text);
void write_json_file(const fs::path& path, const Json& value);

/// A value in a JSON document. Each complaint is a BadInput that names the file and the line.
class JsonNode {
 public:
  /// For a file that people edit, where a repeated key would silently lose a value.
  static JsonNode load_edited(const fs::path& path);
  /// `edit` may change the document's texts, but not its structure.
  static JsonNode load(const fs::path& path, void (*edit)(Json&) = nullptr);
  static JsonNode parse(std::string text, std::string source_name, void (*edit)(Json&) = nullptr);

  [[nodiscard]] JsonNode at(const std::string& key) const;
  /// A key that is absent or null gives nothing.
  [[nodiscard]] std::optional<JsonNode> find(const std::string& key) const;
  [[nodiscard]] std::vector<JsonNode> items() const;
  [[nodiscard]] std::vector<std::pair<std::string, JsonNode>> members() const;

  [[nodiscard]] bool is_text() const;
  [[nodiscard]] std::string text() const;
  [[nodiscard]] double number() const;
  [[nodiscard]] double positive_number() const;
  [[nodiscard]] int integer() const;
  [[nodiscard]] bool boolean() const;
  /// The position of this text among the valid words.
  std::size_t choice(const std::string& kind, const Strings& valid) const;

  /// These read an optional member, and give an empty value in its absence.
  [[nodiscard]] std::string text_of(const std::string& key) const;
  [[nodiscard]] Strings texts_of(const std::string& key) const;
  [[nodiscard]] StringMap text_map_of(const std::string& key) const;
  [[nodiscard]] std::vector<JsonNode> items_of(const std::string& key) const;
  [[nodiscard]] std::optional<double> number_of(const std::string& key) const;
  [[nodiscard]] bool flag_of(const std::string& key) const;

  void allow_only(const Strings& keys) const;
  /// Requires the member "format" to be a version from 1 to `newest`.
  void require_format(int newest) const;
  [[noreturn]] void fail(const std::string& cause) const;

  [[nodiscard]] const Json& raw() const { return *value_; }

 private:
  struct Document;
  JsonNode(std::shared_ptr<const Document> document, const Json& value);
  void expect(bool holds, const char* wanted) const;

  std::shared_ptr<const Document> document_;
  const Json* value_;
};

}  // namespace perfrepro
