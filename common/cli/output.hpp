#pragma once

#include <functional>
#include <string>

/// What a command prints and writes. A write that fails must never cost a measurement.
namespace perfrepro {

/// Lets the command finish its work when the reader of its output has gone, as `head` does.
void survive_closed_pipes();

/// Writes to standard output, or to standard error if that fails.
void print(const std::string& text);
/// Writes measurement tags to standard output, if CTest is collecting them.
void print_for_ctest(const std::string& tags);

/// For a file that the user did not ask for. If `write` fails, this prints the `consequence` with
/// the cause, and returns false.
bool try_to_write(const std::string& consequence, const std::function<void()>& write);
/// The same for a file that the user asked for, whose failure also shows in `final_status`.
bool try_to_write_requested(const std::string& consequence, const std::function<void()>& write);

/// A failure stays as it is. Success or a skip becomes a failure if requested output was lost.
int final_status(int status);

}  // namespace perfrepro
