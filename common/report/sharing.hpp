#pragma once

#include <set>
#include <string>

#include "report/document.hpp"
#include "report/overview.hpp"

/// Turns what a result says of one machine into what a stranger may read and can use.
namespace perfrepro {

/// Drops what programs printed, private addresses and paths.
std::string anonymous(const std::string& text);

/// Its code stays as it is, and each line keeps only what comes before a quoted log.
Block anonymous_block(Block block);

/// The value of a fact, a setting or a stack's key. Those that are the user's own text are
/// made anonymous.
std::string shared_value(const std::string& key, const std::string& value);
/// The key, and then each of its values in that form.
Strings shared_row(const std::string& key, const Strings& values, bool is_idle_package = false);

/// While one lives, `anonymous` also knows the paths of these results: a relative one has no form
/// to find it by, and one with spaces has no clear end.
class KnownPaths {
 public:
  explicit KnownPaths(const Overview& overview);
  explicit KnownPaths(std::initializer_list<const MeasuredStack*> stacks);
  ~KnownPaths();
  KnownPaths(const KnownPaths&) = delete;
  KnownPaths& operator=(const KnownPaths&) = delete;

 private:
  std::set<std::string> before_;
};

/// The stack as anyone can install it: `current` and paths become the releases that were loaded.
std::string portable_stack(const MeasuredStack& stack);

/// The stack as it was written, or portable_stack if that holds anything private.
std::string shared_stack(const MeasuredStack& stack);

/// The command that measures an outcome's case again on another machine.
std::string reproducing_command(const Outcome& outcome, const Overview& overview);
std::string reproducing_command(const Bisection& bisection);

/// The search from a change's last good run to its end, in the words of those runs or with
/// `is_shared` as others may read them. Empty if nothing that it can vary differs.
std::string bisecting_command(const Change& change, Metric metric, bool is_shared);

}  // namespace perfrepro
