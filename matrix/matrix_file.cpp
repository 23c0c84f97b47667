#include "matrix/matrix_file.hpp"

#include <fmt/format.h>

#include <set>

#include "matrix/environment_file.hpp"
#include "matrix/lock_file.hpp"
#include "model/settings.hpp"
#include "support/clock.hpp"
#include "support/errors.hpp"
#include "support/json.hpp"
#include "support/version.hpp"
#include "support/withheld_values.hpp"

namespace perfrepro {
namespace {

/// Names become test names, labels, job names and file names.
std::string read_plain_name(const JsonNode& node) {
  std::string name = node.text();
  const auto odd =
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-");
  if (name.empty() || odd != std::string::npos || name.find_first_of(".-") == 0 ||
      name.back() == '.' || name == kCurrentStack) {
    node.fail(
        fmt::format("'{}' cannot be a name: use letters and digits with '.', '_' or '-' between "
                    "them, and not 'current'",
                    name));
  }
  return name;
}

NamedStack read_named_stack(const JsonNode& node) {
  const Strings own_keys = {"name", "tiers", "from", "base", "note"};
  const Strings valid =
      own_keys + Strings{"torch", "cuda", "cudnn", "source", "label", "python", "date", "git"} +
      setting_keys();
  for (const auto& [key, value] : node.members()) {
    if (!starts_with(key, "env.") && !starts_with(key, kPackagePrefix) && !is_setting_key(key) &&
        !contains(valid, key))
      value.fail(unknown_name("key", key, valid));
  }

  NamedStack stack{read_plain_name(node.at("name")),
                   {},
                   node.text_of("from"),
                   {},
                   node.text_of("base"),
                   node.text_of("note")};
  for (const auto& tier : node.items_of("tiers")) stack.tiers.push_back(read_plain_name(tier));
  for (const auto& [key, value] : node.members()) {
    if (contains(own_keys, key)) continue;
    const std::string text = value.text();  // not a number: 2.10 would be read as 2.1
    try {
      stack.keys[stack_key(key)] = stack_value(stack_key(key), text);
    } catch (const BadInput& error) {
      value.fail(error.what());
    }
  }
  if (stack.from.empty() && stack.keys.count("torch") == 0) {
    node.fail("a stack needs 'torch', or 'from' with `current` or a path");
  }
  return stack;
}

fs::path with_home(const std::string& path) {
  return starts_with(path, "~/") ? environment_variable("HOME") + path.substr(1) : path;
}

/// `lr=1,seed=2/venv` reads as a path only with `./` before it.
std::string with_relative_path_marked(const std::string& text) {
  try {
    split_stack(text);
    return text;
  } catch (const BadInput&) {
    std::error_code unreadable;
    const std::string path = leading_path("./" + text);
    if (path == "./" || !fs::exists(path, unreadable)) throw;
    return "./" + text;
  }
}

/// What follows a folder that does exist was meant as keys, so the complaint is about those.
[[noreturn]] void fail_on_missing_stack(const std::string& path) {
  std::error_code unreadable;
  for (auto comma = path.rfind(','); comma != std::string::npos && comma > 0;
       comma = path.rfind(',', comma - 1)) {
    if (fs::exists(with_home(path.substr(0, comma)), unreadable))
      split_stack(kCurrentStack + path.substr(comma));
  }
  throw BadInput(fmt::format("the stack {} does not exist", path));
}

}  // namespace

Matrix::Matrix(const fs::path& file) : folder_(fs::absolute(file).parent_path()) {
  const JsonNode root = JsonNode::load_edited(file);
  if (root.find("format")) root.require_format(kFormat);
  root.allow_only({"format", "defaults", "stacks"});
  root.require_format(kFormat);
  const auto nodes = root.at("stacks").items();
  Strings names;
  std::map<std::string, std::size_t> positions;
  for (const auto& node : nodes) {
    stacks_.push_back(read_named_stack(node));
    if (!positions.emplace(stacks_.back().name, names.size()).second)
      node.at("name").fail("this name is used twice");
    names.push_back(stacks_.back().name);
  }
  const auto named_by = [&](const JsonNode& name) -> const NamedStack& {
    const auto found = positions.find(name.text());
    if (found == positions.end()) name.fail(unknown_name("stack", name.text(), names));
    return stacks_[found->second];
  };
  for (const auto& tier : tiers()) {
    if (positions.count(tier) > 0)
      nodes[positions[tier]].at("name").fail("a tier has this name too");
  }
  for (const auto& node : nodes) {
    if (const auto base = node.find("base")) named_by(*base);
  }
  for (const auto& name : root.items_of("defaults")) {
    if (!named_by(name).from.empty()) name.fail("a default must be a release to install");
    defaults_.push_back(name.text());
  }
}

const NamedStack* Matrix::find(const std::string& name) const {
  const auto found = find_if(stacks_, [&](const auto& stack) { return stack.name == name; });
  return found == stacks_.end() ? nullptr : &*found;
}

Strings Matrix::tiers() const {
  Strings names;
  std::set<std::string_view> seen;
  for (const auto& stack : stacks_) {
    for (const auto& tier : stack.tiers) {
      if (seen.insert(tier).second) names.push_back(tier);
    }
  }
  return names;
}

Strings Matrix::expand(const Strings& stacks_or_tiers) const {
  Strings expanded;
  for (const auto& word : stacks_or_tiers) {
    if (!contains(tiers(), word)) add_once(expanded, word);
    for (const auto& stack : stacks_) {
      if (contains(stack.tiers, word)) add_once(expanded, stack.name);
    }
  }
  return expanded;
}

StackSpec Matrix::parse(const std::string& written) const {
  const std::string text = with_relative_path_marked(withhold_in_stack(written));
  const StackParts parts = split_stack(text);
  for (const auto& [key, value] : parts.keys) real_value(key, value);  // fails before any install
  StackSpec spec{text, StackSpec::Origin::current, {}, parts.keys};
  std::string head = parts.head;
  if (const NamedStack* named = find(head)) {
    spec.keys.insert(named->keys.begin(), named->keys.end());
    const bool is_path = !named->from.empty() && named->from != kCurrentStack;
    head = is_path ? (folder_ / with_home(named->from)).string() : named->from;
  }
  std::error_code unreadable;
  spec.is_known_good = head == kKnownGoodStack;
  if (head.empty() || head == kCurrentStack || spec.is_known_good) {
    if (head.empty() && spec.keys.count("torch") > 0 && !spec.has_no_torch())
      spec.origin = StackSpec::Origin::release;
  } else if (is_environment_file(with_home(head)) && is_lock_file(with_home(head))) {
    spec.origin = StackSpec::Origin::folder;
    spec.lock = fs::absolute(with_home(head));
    spec.project = spec.lock.parent_path();
  } else if (is_environment_file(with_home(head))) {
    start_from_file(with_home(head), spec);
  } else if (fs::exists(with_home(head), unreadable)) {
    spec.origin = StackSpec::Origin::folder;
    spec.folder = fs::absolute(with_home(head));
  } else if (includes(head, "/") || contains(Strings{".txt", ".yml", ".yaml", ".lock", ".toml"},
                                             fs::path(head).extension().string())) {
    fail_on_missing_stack(head);
  } else if (Version::is_plain(head)) {
    throw BadInput(fmt::format("unknown stack '{0}'; did you mean 'torch={0}'?", head));
  } else if (contains(tiers(), head)) {
    throw BadInput(fmt::format("'{}' is a tier; name one of its stacks: {}", head,
                               join(expand({head}), ", ")));
  } else {
    const Strings names =
        Strings{kCurrentStack, kKnownGoodStack} + mapped(stacks_, &NamedStack::name);
    throw BadInput(unknown_name("stack", head, names));
  }
  if (spec.origin != StackSpec::Origin::release && spec.keys.count("source") > 0) {
    throw BadInput(
        fmt::format("the stack '{}' is already on disk; `source` goes with torch=VERSION", text));
  }
  if (!spec.lock.empty() && spec.keys.count("date") > 0)
    throw BadInput(fmt::format("the stack '{}' is a lock, which a date cannot change", text));
  if (spec.value("date") > utc_now())
    throw BadInput(fmt::format("date={} lies in the future", spec.value("date")));
  if (spec.value("cuda") == kNoCuda && spec.keys.count("cudnn") > 0) {
    throw BadInput(fmt::format("the stack '{}' asks for cuDNN without CUDA", text));
  }
  return spec;
}

}  // namespace perfrepro
