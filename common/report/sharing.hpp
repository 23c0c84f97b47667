#pragma once

#include <set>
#include <string>

#include "report/overview.hpp"

/// Turns what a result says of one machine into what a stranger may read and can use.
namespace perfrepro {

/// Drops secrets, private hosts, paths, and this machine's user and host names. It finds them by
/// their form, and also knows the private values in this process's arguments and environment.
std::string anonymous(const std::string& text);

/// The value of a fact, a setting or a stack's key. Those that are the user's own text are
/// made anonymous.
std::string shared_value(const std::string& key, const std::string& value);

/// Arguments without their paths, and without the values of options such as `--token` and `--host`.
Strings shared_arguments(const Strings& words);

/// While one lives, `anonymous` also knows the private values of these results: a password has no
/// form to find it by, and a path with spaces has no clear end.
class PrivateValuesOf {
 public:
  explicit PrivateValuesOf(const Overview& overview);
  explicit PrivateValuesOf(std::initializer_list<const MeasuredStack*> stacks);
  ~PrivateValuesOf();
  PrivateValuesOf(const PrivateValuesOf&) = delete;
  PrivateValuesOf& operator=(const PrivateValuesOf&) = delete;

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

}  // namespace perfrepro
