#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <functional>
#include <string>

#include "model/result.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"

/// A test that lacks a tool is skipped on a user's machine. In CI that would hide it, so it fails.
#define PERFREPRO_SKIP_OUTSIDE_CI(reason)                                           \
  do {                                                                              \
    if (!::perfrepro::environment_variable("CI").empty()) GTEST_FAIL() << (reason); \
    GTEST_SKIP() << (reason);                                                       \
  } while (false)

namespace perfrepro {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::StartsWith;

inline fs::path source_folder() { return PERFREPRO_SOURCE; }

/// The message of the exception that the action throws.
template <class Error = BadInput>
std::string complaint_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "(nothing was thrown)";
}

/// A checked case with one process for each wall time.
inline Measurement measured(const std::string& name, const Numbers& wall_ms) {
  Measurement measurement{name};
  measurement.check = Check{"a reference"};
  for (const double value : wall_ms) {
    Sample sample;
    sample.round = static_cast<int>(measurement.samples.size());
    sample.figures[Metric::wall] = value;
    measurement.samples.push_back(sample);
  }
  return measurement;
}

/// Gives a test a folder of its own, with the cache inside it.
class InScratchFolder : public testing::Test {
 protected:
  InScratchFolder() { setenv("PERFREPRO_CACHE", path("cache").c_str(), 1); }
  ~InScratchFolder() override { setenv("PERFREPRO_CACHE", users_cache_.c_str(), 1); }

  [[nodiscard]] fs::path path(const std::string& name) const { return scratch_.path() / name; }
  [[nodiscard]] const fs::path& users_cache() const { return users_cache_; }

  fs::path write(const std::string& name, const std::string& content) {
    write_file_atomically(path(name), content);
    return path(name);
  }

 private:
  TemporaryFolder scratch_;
  fs::path users_cache_ = cache_folder();
};

}  // namespace perfrepro
