#pragma once

#include <functional>
#include <string>

/// What another program printed may hold anything. Where a message quotes it, it stands between
/// Unicode's isolate marks, so that it can be left out of whatever is shared.
namespace perfrepro {

/// Marks each line by itself, so that no part of the text can lose its opening mark.
std::string as_output(const std::string& text);

/// Replaces each marked part, and drops the marks.
std::string map_output(const std::string& text,
                       const std::function<std::string(const std::string&)>& change);

bool has_output(const std::string& text);
std::string without_marks(const std::string& text);

/// Without output, unless it was asked for, and without the addresses of private sites.
std::string for_others(const std::string& text);

/// What is printed from now on goes into a log that others will read, such as CTest's.
void share_printed_text();
bool is_printed_text_shared();
/// On a terminal, all of it.
std::string as_printed(const std::string& text);

}  // namespace perfrepro
