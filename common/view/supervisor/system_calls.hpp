#pragma once

#include <vector>

namespace perfrepro::view {

enum class Action {
  read,
  open,
  truncate,
  set_attributes,
  make,
  make_link,
  unlink,
  remove_folder,
  rename,
  link,
  enter,
  execute,
  bind,
  connect,
  working_folder,
  list
};

constexpr int kNoArgument = -1;

/// A system call that names a file, with the places of its arguments.
struct SystemCall {
  long number;
  Action action;
  /// The descriptor that the path starts from. With no path, it is the file itself.
  int folder;
  int path;
  int flags = kNoArgument;
  /// Unless its flags say otherwise.
  bool follows_last_link = true;
};

const std::vector<SystemCall>& watched_calls();

/// From now on, each of those calls stops this process and all that it starts, for their tracer.
/// With no tracer they fail. So do the calls that would reach files past the tracer.
void install_filter();

}  // namespace perfrepro::view
