#pragma once

#include <string>

#include "support/text.hpp"

/// Finds private text by its form alone. Each function takes time linear in the text.
namespace perfrepro {

/// What stands in place of private text.
constexpr const char* kRedacted = "...";

/// Keeps the scheme of a URL, and a link to a public issue tracker or manual without its query.
std::string without_private_urls(const std::string& text);

/// Host names and IP addresses outside URLs, each with the account before its '@'.
std::string without_hosts(const std::string& text);

/// Tokens of known forms, and whatever follows a name such as `HF_TOKEN=` or `--password`.
std::string without_secrets(const std::string& text);

/// Keeps the last part of a path only if it names a library or source code: anything else may be
/// named after a person or a project.
std::string without_paths(const std::string& text);

/// `HF_TOKEN`, `api_key` or `password`, but not `max_new_tokens` or `key`.
bool names_a_secret(std::string_view name);

/// `MASTER_ADDR`, `https_proxy` or `DB_USER`.
bool names_a_host_or_user(std::string_view name);

}  // namespace perfrepro
