#include "report/stack_labels.hpp"

#include <fmt/format.h>

#include "model/stack_text.hpp"
#include "support/errors.hpp"

namespace perfrepro {
namespace {

constexpr std::size_t kLongestLabel = 40;
constexpr std::size_t kLongestLabelPart = 24;

StackParts parts_for_label(const std::string& stack) {
  try {
    return split_stack(stack);
  } catch (const BadInput&) {
    return {stack, {}};  // from the result of a later release
  }
}

/// The deepest folder that no other path has. The leading '/' keeps it a path for `anonymous`,
/// which could not find the end of one with spaces.
std::string shortened_head(const std::string& head, const std::vector<StackParts>& all) {
  if (head.size() <= kLongestLabelPart || !includes(head, "/") || includes(head, " ")) return head;
  const Strings folders = split(head, '/');
  const auto own = std::find_if(folders.rbegin(), folders.rend(), [&](const std::string& folder) {
    return !folder.empty() && !any_of(all, [&](const StackParts& other) {
      return other.head != head && contains(split(other.head, '/'), folder);
    });
  });
  return own == folders.rend() ? head : "/.../" + *own;
}

std::string shortened_key(const std::string& key, const std::string& value) {
  constexpr std::size_t kShortCommit = 10;
  if (value.size() <= kLongestLabelPart) return join_stack({"", {{key, value}}});
  const bool is_commit =
      key == "git" && value.find_first_not_of("0123456789abcdef") == std::string::npos;
  return key + "=" + (is_commit ? value.substr(0, kShortCommit) : "...");
}

std::string what_sets_apart(const StackParts& own, const std::vector<StackParts>& all) {
  Strings shared;
  Strings distinct;
  const auto add = [&](const std::string& piece, const auto& has_it) {
    (all_of(all, has_it) ? shared : distinct).push_back(piece);
  };
  if (!own.head.empty())
    add(shortened_head(own.head, all), [&](const auto& other) { return other.head == own.head; });
  for (const bool versions : {true, false}) {
    for (const auto& key : own.keys) {
      if (is_version_key(key.first) != versions) continue;
      add(shortened_key(key.first, key.second),
          [&](const auto& other) { return contains(other.keys, key); });
    }
  }
  std::string label;
  for (const auto& piece : distinct.empty() ? shared : distinct) {
    if (!label.empty() && label.size() + piece.size() >= kLongestLabel) return label + ",...";
    label += (label.empty() ? "" : ",") + piece;
  }
  return label;
}

}  // namespace

Strings short_labels(const Strings& stacks) {
  const std::vector<StackParts> all = mapped(stacks, parts_for_label);
  Strings labels;
  for (std::size_t index = 0; index < stacks.size(); ++index) {
    const std::string name = shown_name(stacks[index]);
    const bool is_fit = name != stacks[index] || name.size() <= kLongestLabel;
    labels.push_back(is_fit ? name : what_sets_apart(all[index], all));
  }
  const Strings plain = labels;
  std::map<std::string, int> seen;
  for (auto& label : labels) {
    if (std::count(plain.begin(), plain.end(), label) > 1)
      label += fmt::format(" #{}", ++seen[label]);
  }
  return labels;
}

}  // namespace perfrepro
