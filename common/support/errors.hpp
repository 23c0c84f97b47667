#pragma once

#include <stdexcept>

namespace perfrepro {

/// The user's arguments or files are at fault. The message names the cause and the cure.
class BadInput : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Something needed for a measurement failed: an install, a build, a process.
class CannotMeasure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The request is sound but this machine cannot run it, such as a CUDA stack with no GPU.
class CannotRunHere : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Not a runtime_error, so that code which carries on after a failure does not swallow it.
class Interrupted : public std::exception {
 public:
  [[nodiscard]] const char* what() const noexcept override { return "interrupted"; }
};

}  // namespace perfrepro
