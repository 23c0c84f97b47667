#pragma once

#include <functional>
#include <string>

#include "support/json.hpp"

/// What a command prints and writes. A write that fails must never cost a measurement.
namespace perfrepro {

/// Lets the command finish its work when the reader of its output has gone, as `head` does.
void survive_closed_pipes();

/// Writes to standard output, or to standard error if that fails.
void print(const std::string& text);
/// Ends a command with the body and then the summary; `body` is whole lines, or empty. In a
/// dashboard the summary comes first and is the test's details, and the `ctest_tags` are printed.
void print_result(const std::string& tags, const std::string& summary, const std::string& body);
/// Ends a command that has no result: on standard error, or in a dashboard as its summary.
void print_failure(const std::string& message);

/// In a dashboard, holds standard error back while it lives, so that a test's output starts with
/// the answer, and so that its progress too is made fit for sharing. Elsewhere it does nothing.
class DashboardOutput {
 public:
  /// `program` is the path that this command was started by.
  explicit DashboardOutput(const std::string& program);
  ~DashboardOutput();
  DashboardOutput(const DashboardOutput&) = delete;
  DashboardOutput& operator=(const DashboardOutput&) = delete;
};

/// For a file that the user did not ask for. If `write` fails, this prints the `consequence` with
/// the cause, and returns false.
bool try_to_write(const std::string& consequence, const std::function<void()>& write);
/// The same for a file that the user asked for, whose failure also shows in `final_status`.
bool try_to_write_requested(const std::string& consequence, const std::function<void()>& write);

/// For --json, which may not have been given. Returns whether the file was written.
bool write_requested_json(const std::string& file, const Json& result);

/// A failure stays as it is. Success or a skip becomes a failure if requested output was lost.
int final_status(int status);

}  // namespace perfrepro
