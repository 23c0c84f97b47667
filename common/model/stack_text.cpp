#include "model/stack_text.hpp"

#include <fmt/format.h>

#include <cctype>
#include <ctime>

#include "model/settings.hpp"
#include "support/errors.hpp"
#include "support/version.hpp"
#include "support/withheld_values.hpp"

namespace perfrepro {
namespace {

constexpr std::string_view kEnvironmentPrefix = "env.";

Strings split_at_commas(const std::string& text) {
  Strings parts(1);
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text.compare(at, 2, "\\,") == 0) {
      parts.back() += text[++at];
    } else if (text[at] == ',') {
      parts.emplace_back();
    } else {
      parts.back() += text[at];
    }
  }
  return parts;
}

/// A path may hold '=' too, but then a '/' comes first.
bool is_key_and_value(const std::string& part) { return part.find('=') < part.find('/'); }

Strings plain_stack_keys() {
  return Strings{"torch",  "cuda", "cudnn", "source",   "label",
                 "python", "date", "git",   kRevertKey, kBuildKey} +
         setting_keys();
}

bool is_git_key(const std::string& key) {
  return key == "git" || key == kRevertKey || key == kBuildKey;
}

/// Only the value of a variable or of a git key can hold a '/'.
bool ends_a_path(const std::string& part) {
  if (!is_key_and_value(part)) return false;
  const std::string key = trim(part.substr(0, part.find('=')));
  return starts_with(key, kEnvironmentPrefix) || is_git_key(key) ||
         (!includes(part, "/") && (starts_with(key, kPackagePrefix) || is_setting_key(key) ||
                                   contains(plain_stack_keys(), key)));
}

/// A path at the start keeps its commas, up to the first that a key follows.
Strings stack_pieces(const std::string& text) {
  Strings pieces = split_at_commas(text);
  if (is_key_and_value(pieces[0]) || !includes(pieces[0], "/")) return pieces;
  const auto keys = std::find_if(pieces.begin() + 1, pieces.end(), ends_a_path);
  pieces[0] = join(Strings(pieces.begin(), keys), ",");
  pieces.erase(pieces.begin() + 1, keys);
  return pieces;
}

std::string version_value(const std::string& key, const std::string& value) {
  if (key == "cuda" && (value == kNoCuda || value == "cpu")) return kNoCuda;
  if (key == "torch" && value == kNoTorch) return kNoTorch;
  std::string version =
      starts_with(value, "=") || starts_with(value, "v") ? value.substr(1) : value;
  if (Version::is_plain(version)) return version;
  if (key == "torch" && is_nightly_or_candidate(version) && Version(version).text() == version)
    return version;
  if (key == "torch" && includes(value, "+")) {
    throw BadInput(
        fmt::format("'{}' is not a release; give its CUDA apart, as in torch={},cuda=12.1", value,
                    is_nightly_or_candidate(version) ? Version(version).text()
                                                     : Version(version).release().text()));
  }
  const StringMap examples = {
      {"torch", "2.3.0, or none"}, {"cuda", "12.9, or none"}, {"cudnn", "9.14"}};
  throw BadInput(
      fmt::format("'{}' is not a version; {} takes one such as {}", value, key, examples.at(key)));
}

/// "11.8" for "2.1.2+cu118", `none` for "2.1.2+cpu", and empty for any other version.
std::string cuda_of_label(const std::string& version) {
  if (ends_with(version, "+cpu")) return kNoCuda;
  const auto label = version.find("+cu");
  std::string digits = label == std::string::npos ? "" : version.substr(label + 3);
  if (digits.size() < 2 || digits.find_first_not_of("0123456789") != std::string::npos) return {};
  return digits.insert(digits.size() - 1, ".");
}

bool has_only(const std::string& text, std::string_view marks) {
  return all_of(text, [&](unsigned char letter) {
    return std::isalnum(letter) != 0 || contains(marks, static_cast<char>(letter));
  });
}

std::string package_value(const std::string& key, const std::string& value) {
  const std::string name = key.substr(std::string_view(kPackagePrefix).size());
  std::string version =
      starts_with(value, "=") || starts_with(value, "v") ? value.substr(1) : value;
  if (!name.empty() && name[0] != '-' && has_only(name, "._-") && !version.empty() &&
      std::isdigit(static_cast<unsigned char>(version[0])) != 0 && has_only(version, ".+!_-"))
    return version;
  throw BadInput(fmt::format(
      "'{}={}' is not a package with one version, as in pkg.numpy=1.26.4; --with takes a range",
      key, value));
}

std::string python_value(const std::string& value) {
  const Version python(value);
  const bool is_known = Version::is_plain(value) && python.part(0) == 3 && python.part(1) >= 6;
  if (is_known && python.first_parts(2).text() == value) return value;
  throw BadInput(fmt::format("python takes a minor release from 3.6 on, such as {}, and not '{}'",
                             is_known ? python.first_parts(2).text() : "3.11", value));
}

std::string date_value(const std::string& value) {
  std::tm day{};
  const char* end = strptime(value.c_str(), "%Y-%m-%d", &day);
  // 30 February is read, and then becomes a day of March.
  timegm(&day);
  if (end == nullptr ||
      fmt::format("{:04}-{:02}-{:02}", day.tm_year + 1900, day.tm_mon + 1, day.tm_mday) != value)
    throw BadInput(fmt::format("date takes a day such as 2026-01-15, and not '{}'", value));
  return value;
}

StringMap keys_after(std::string_view prefix, const StringMap& keys) {
  StringMap found;
  for (const auto& [key, value] : keys) {
    if (starts_with(key, prefix)) found[key.substr(prefix.size())] = value;
  }
  return found;
}

}  // namespace

std::string package_name(const std::string& written) {
  std::string name;
  for (const char letter : lower_case(written)) {
    const bool is_dash = letter == '-' || letter == '_' || letter == '.';
    if (!is_dash || !ends_with(name, "-")) name += is_dash ? '-' : letter;
  }
  return name;
}

std::string stack_key(const std::string& written) {
  if (!starts_with(written, kPackagePrefix)) return written;
  const std::string name = package_name(written.substr(std::string_view(kPackagePrefix).size()));
  if (name == "torch" || name == "pytorch") return "torch";
  return name == "python" ? name : kPackagePrefix + name;
}

bool is_version_key(const std::string& key) {
  return key == "torch" || key == "cuda" || key == "cudnn";
}

std::string stack_value(const std::string& key, const std::string& value) {
  if (is_version_key(key)) return version_value(key, value);
  if (is_setting_key(key)) return setting_value(key, value);
  if (starts_with(key, kEnvironmentPrefix) && key.size() > kEnvironmentPrefix.size())
    return withhold(key, value);
  if (starts_with(key, kPackagePrefix)) return package_value(key, value);
  if (key == "python") return python_value(value);
  if (key == "date") return date_value(value);
  if (is_git_key(key) && (value.empty() || value[0] == '-')) {
    throw BadInput(fmt::format("{} takes {}, and not '{}'", key,
                               key == kBuildKey ? "a command" : "a branch, a tag or a commit",
                               value));
  }
  if (key == "label" || is_git_key(key)) return withhold(key, value);
  if (key == "source") return name_of(parse_name<PackageSource>("source", value));
  Strings keys = plain_stack_keys();
  keys +=
      {"env.NAME", "pkg.NAME", "dynamo.NAME", "inductor.NAME", "default.MODULE.FUNCTION.ARGUMENT"};
  throw BadInput(unknown_name("stack key", key, keys));
}

StackParts split_stack(const std::string& text) {
  StackParts parts;
  std::string labelled_cuda;
  const Strings pieces = stack_pieces(text);
  for (std::size_t index = 0; index < pieces.size(); ++index) {
    const std::string piece = trim(pieces[index]);
    if (piece.empty()) throw BadInput(fmt::format("the stack '{}' has an empty part", text));
    if (!is_key_and_value(piece)) {
      if (index > 0) {
        throw BadInput(fmt::format(
            "'{}' in the stack '{}' is not key=value; write a comma inside a value as \\,", piece,
            text));
      }
      parts.head = piece;
      continue;
    }
    const auto equals = piece.find('=');
    const std::string key = stack_key(trim(piece.substr(0, equals)));
    std::string value = trim(piece.substr(equals + 1));
    if (key == "torch") {
      labelled_cuda = cuda_of_label(value);
      if (!labelled_cuda.empty()) value.erase(value.rfind('+'));
    }
    if (!parts.keys.emplace(key, stack_value(key, value)).second) {
      throw BadInput(fmt::format("the stack '{}' gives {} twice", text, key));
    }
  }
  if (!labelled_cuda.empty() &&
      parts.keys.emplace("cuda", labelled_cuda).first->second != labelled_cuda) {
    throw BadInput(fmt::format("the stack '{}' names two different CUDAs", text));
  }
  return parts;
}

std::string shown_name(const std::string& text) {
  try {
    const std::string label = lookup(split_stack(text).keys, "label");
    return label.empty() ? text : label;
  } catch (const BadInput&) {
    return text;  // from the result of a later release
  }
}

std::string leading_path(const std::string& text) { return trim(stack_pieces(text)[0]); }

std::string join_stack(const StackParts& parts) {
  Strings pieces;
  if (!parts.head.empty()) pieces.push_back(parts.head);
  for (const char* key : {"torch", "cuda", "cudnn"}) {
    if (parts.keys.count(key) > 0) pieces.push_back(fmt::format("{}={}", key, parts.keys.at(key)));
  }
  for (const auto& [key, value] : parts.keys) {
    if (!is_version_key(key)) pieces.push_back(fmt::format("{}={}", key, value));
  }
  for (auto& piece : pieces) piece = replace_all(piece, ",", "\\,");
  return join(pieces, ",");
}

bool StackSpec::wants_gpu() const {
  return (!value("cuda").empty() && value("cuda") != kNoCuda) || !value("cudnn").empty();
}

std::optional<PackageSource> StackSpec::source() const {
  if (value("source").empty()) return std::nullopt;
  return parse_name<PackageSource>("source", value("source"));
}

StringMap StackSpec::settings() const {
  StringMap chosen;
  for (const auto& [key, given] : keys) {
    if (is_setting_key(key)) chosen[key] = given;
  }
  return chosen;
}

StringMap StackSpec::environment() const {
  StringMap variables = keys_after(kEnvironmentPrefix, keys);
  for (auto& [name, given] : variables)
    given = real_value(std::string(kEnvironmentPrefix) + name, given);
  return variables;
}

StringMap StackSpec::packages() const { return keys_after(kPackagePrefix, keys); }

Strings StackSpec::python_keys() const {
  Strings found;
  for (const auto& [key, given] : keys) {
    if (key == "python" || key == "date" || is_git_key(key) || starts_with(key, kPackagePrefix) ||
        is_python_setting(key))
      found.push_back(key);
  }
  return found;
}

}  // namespace perfrepro
