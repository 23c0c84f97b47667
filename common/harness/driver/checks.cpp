#include "harness/driver/checks.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "harness/driver/connection.hpp"
#include "support/program_output.hpp"

namespace perfrepro {
namespace {

class CaseCheck : public testing::Test {
 public:
  CaseCheck(Bench& bench, std::string name, bool is_worker)
      : bench_(bench), name_(std::move(name)), is_worker_(is_worker) {}

  void TestBody() override {
    if (is_worker_) emit(protocol::Began{name_, protocol::Stage::check});
    try {
      judge(bench_.check(name_));
    } catch (const detail::Skipped& skipped) {
      GTEST_SKIP() << skipped.what();
    } catch (const std::exception& error) {
      if (is_worker_) give_up(describe_failure(error));
      FAIL() << without_marks(describe_failure(error));
    }
  }

 private:
  void judge(const detail::Agreement& agreement) {
    Check check{agreement.reference, agreement.error, agreement.allowed_error};
    check.reason = agreement.unchecked_reason;
    check.is_compared_across_stacks = agreement.is_compared_across_stacks;
    if (!check.reference.empty()) {
      EXPECT_STREQ(agreement.mismatch, "");
      EXPECT_LE(agreement.error, agreement.allowed_error) << "against " << check.reference;
      check.passed = !HasFailure();
    }
    if (!check.passed) {
      check.reason = *agreement.mismatch != '\0'
                         ? agreement.mismatch
                         : fmt::format("relative error {:.2g} against {}, where {:.2g} is allowed",
                                       check.error, check.reference, check.allowed_error);
    }
    if (is_worker_) emit(protocol::Checked{name_, check});
    if (check.reference.empty()) GTEST_SKIP() << check.reason;
  }

  Bench& bench_;
  std::string name_;
  bool is_worker_;
};

}  // namespace

int run_checks(Bench& bench, const Strings& cases, bool is_worker) {
  for (const auto& name : cases) {
    const auto slash = name.find('/');
    testing::RegisterTest(name.substr(0, slash).c_str(), name.substr(slash + 1).c_str(), nullptr,
                          nullptr, __FILE__, __LINE__, [&bench, name, is_worker]() -> CaseCheck* {
                            return new CaseCheck(bench, name, is_worker);
                          });
  }
  return RUN_ALL_TESTS();
}

}  // namespace perfrepro
