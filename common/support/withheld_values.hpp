#pragma once

#include <string>

#include "support/text.hpp"

/// A value in a stack may be a secret. From the moment it is parsed, a placeholder such as
/// `...3fa1` stands for it, so that nothing can write it. Only the measured program and the
/// terminal get the value back.
namespace perfrepro {

/// Takes the list of `--share`: `output`, `arguments` and keys such as `env.MODE`. Throws BadInput.
void ask_to_share(const std::string& list);
bool is_asked_to_share(const std::string& what);

/// Whether the value of a key or an option is a number, a switch or a known tuning setting.
bool is_harmless(const std::string& name, const std::string& value);

/// The value, if it may be written, and else its placeholder. Only the values of `env.NAME` and
/// `git.build` are free text.
std::string withhold(const std::string& key, const std::string& value);
/// The same for each value in a stack, or in `WORKLOAD@STACK`.
std::string withhold_in_stack(const std::string& text);

/// Either may be a placeholder.
bool is_same_value(const std::string& key, const std::string& one, const std::string& other);

/// The value behind a placeholder. Throws BadInput if it is not known here.
std::string real_value(const std::string& key, const std::string& value);
/// Takes in what PerfreproWithhold.cmake left, from the environment and from a CMake cache's text.
void recall_withheld_values(const std::string& cmake_cache);

/// Replaces each withheld value in a text.
std::string with_placeholders(const std::string& text);
/// The reverse, with commas written as in a stack.
std::string with_real_values(std::string text);

/// A command with `...` for each word that is not plainly harmless.
Strings shared_command(const Strings& words);

}  // namespace perfrepro
