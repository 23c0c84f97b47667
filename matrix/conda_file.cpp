#include "matrix/conda_file.hpp"

#include <fmt/format.h>

#include "support/errors.hpp"

#ifdef PERFREPRO_LACKS_YAML

perfrepro::CondaFile perfrepro::parse_conda_file(const std::string& /*text*/,
                                                 const fs::path& file) {
  throw BadInput(file.string() +
                 " cannot be read, because this perfrepro was built without LibYAML");
}

std::map<std::string, perfrepro::Strings> perfrepro::parse_pixi_lock(
    const std::string& text, const fs::path& file, const std::string& /*platform*/) {
  parse_conda_file(text, file);
  return {};
}

#else

#include <yaml.h>

namespace perfrepro {
namespace {

// NOLINTBEGIN(*-union-access): LibYAML's nodes are tagged unions
class YamlDocument {
 public:
  using Node = const yaml_node_t*;

  YamlDocument(const std::string& text, fs::path file) : file_(std::move(file)) {
    yaml_parser_t parser;
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_string(&parser, reinterpret_cast<const unsigned char*>(text.data()),
                                 text.size());
    const bool is_loaded = yaml_parser_load(&parser, &document_) != 0;
    const std::string problem = parser.problem != nullptr ? parser.problem : "";
    // A fault in the encoding has an offset, and no line.
    const std::string_view before = std::string_view(text).substr(0, parser.problem_offset);
    const std::size_t line = parser.problem_mark.line + static_cast<std::size_t>(std::count(
                                                            before.begin(), before.end(), '\n'));
    yaml_parser_delete(&parser);
    if (!is_loaded)
      throw BadInput(fmt::format("{}:{}: this is not YAML: {}", file_.string(), line + 1, problem));
  }
  ~YamlDocument() { yaml_document_delete(&document_); }
  YamlDocument(const YamlDocument&) = delete;
  YamlDocument& operator=(const YamlDocument&) = delete;

  Node root() { return yaml_document_get_root_node(&document_); }

  NumberedLine scalar(Node node) const {
    if (node->type != YAML_SCALAR_NODE) fail(node, "a name was expected here");
    return {
        static_cast<int>(node->start_mark.line + 1),
        trim({reinterpret_cast<const char*>(node->data.scalar.value), node->data.scalar.length})};
  }

  std::vector<Node> items(Node node) {
    if (node->type == YAML_SCALAR_NODE && node->data.scalar.length == 0) return {};
    if (node->type != YAML_SEQUENCE_NODE)
      fail(node, "a list was expected here, with '- ' before each item");
    std::vector<Node> found;
    for (auto* item = node->data.sequence.items.start; item != node->data.sequence.items.top;
         ++item)
      found.push_back(yaml_document_get_node(&document_, *item));
    return found;
  }

  std::map<std::string, Node> members(Node node) {
    if (node->type != YAML_MAPPING_NODE)
      fail(node, "keys such as 'dependencies:' were expected here");
    std::map<std::string, Node> found;
    for (auto* pair = node->data.mapping.pairs.start; pair != node->data.mapping.pairs.top;
         ++pair) {
      const Node key = yaml_document_get_node(&document_, pair->key);
      if (!found.emplace(scalar(key).text, yaml_document_get_node(&document_, pair->value)).second)
        fail(key, fmt::format("'{}' is given twice", scalar(key).text));
    }
    return found;
  }

  [[noreturn]] void fail(Node node, const std::string& cause) const {
    throw BadInput(fmt::format("{}:{}: {}", file_.string(), node->start_mark.line + 1, cause));
  }

 private:
  fs::path file_;
  yaml_document_t document_{};
};
// NOLINTEND(*-union-access)

}  // namespace

CondaFile parse_conda_file(const std::string& text, const fs::path& file) {
  YamlDocument document(text, file);
  if (document.root() == nullptr) throw BadInput(file.string() + " lists no package");
  const auto sections = document.members(document.root());
  if (sections.count("dependencies") == 0)
    throw BadInput(file.string() + " has no 'dependencies:', so it is no environment.yml");
  if (sections.count("pip") > 0)
    document.fail(sections.at("pip"), "'- pip:' belongs in the list of dependencies");
  CondaFile read;
  read.has_variables = sections.count("variables") > 0;
  if (sections.count("channels") > 0) {
    for (const auto* channel : document.items(sections.at("channels")))
      read.channels.push_back(document.scalar(channel).text);
  }
  for (const auto* item : document.items(sections.at("dependencies"))) {
    if (item->type != YAML_MAPPING_NODE) {
      read.dependencies.push_back(document.scalar(item));
      continue;
    }
    for (const auto& [key, list] : document.members(item)) {
      if (key != "pip")
        document.fail(item, "only 'pip:' may have a list of its own, and not " + key);
      for (const auto* line : document.items(list)) read.pip.push_back(document.scalar(line));
    }
  }
  return read;
}

std::map<std::string, Strings> parse_pixi_lock(const std::string& text, const fs::path& file,
                                               const std::string& platform) {
  YamlDocument document(text, file);
  const auto* node = document.root();
  if (node == nullptr) throw BadInput(file.string() + " lists no package");
  for (const std::string& key : Strings{"environments", "default", "packages", platform}) {
    const auto members = document.members(node);
    if (members.count(key) == 0) document.fail(node, fmt::format("'{}' is missing here", key));
    node = members.at(key);
  }
  std::map<std::string, Strings> addresses;
  for (const auto* item : document.items(node)) {
    for (const auto& [kind, address] : document.members(item)) {
      if (kind != "extras") addresses[kind].push_back(document.scalar(address).text);
    }
  }
  return addresses;
}

}  // namespace perfrepro

#endif
