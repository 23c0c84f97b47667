#pragma once

#include <fmt/format.h>

#include "judge/job/projection.hpp"
#include "tests/helpers.hpp"

namespace perfrepro {

/// Writes the lines that a process would, on a clock that its spans move.
class MadeUpProgram {
 public:
  void idle(double seconds) { now_ += seconds; }
  void span(const char* kind, double seconds, double count = 0, double value = 0,
            const std::string& place = "") {
    text_ += fmt::format("{} {} {} {} {} {}\n", kind, 1e9 * now_, 1e9 * (now_ + seconds), count,
                         value, place);
    now_ += seconds;
  }

  struct Epochs {
    int count = 10;
    int batches = 20;
    /// Where each epoch is cut, and where the program is stopped.
    int cut_at = 0;
    int stop_at = 0;
    double validation = 0.5;
    std::function<double(int)> step = [](int /*number*/) { return 0.01; };
    /// If not 0, it validates after every so many steps, and not after each epoch.
    int validates_every = 0;
    /// If not 0, a `break` ends the job or each epoch at this count.
    int most_steps = 0;
    int most_batches = 0;
  };

  /// Two seconds of start-up, and then epochs with a validation and a checkpoint of 0.1 s.
  MadeUpProgram& train(const Epochs& epochs) {
    idle(2);
    int steps = 0;
    for (int epoch = 0; epoch < epochs.count; ++epoch) {
      span("train", 0);
      span("pass", 0, epochs.batches, epoch + 1, "data");
      for (int batch = 0; batch < (epochs.cut_at > 0 ? epochs.cut_at : epochs.batches); ++batch) {
        span("batch", 0.002, 4, epoch + 1, "data");
        span("call", epochs.step(steps), 4, 8, "Net#0");
        span("optimizer", 0, 0, 0, "SGD#0");
        span("process", 0);
        span("loop", 0, epoch, epochs.count, "train.py:3");
        if (epochs.most_steps > 0) span("loop", 0, steps, epochs.most_steps, "train.py:8");
        if (epochs.most_batches > 0) span("limit", 0, batch, epochs.most_batches, "train.py:9");
        if (++steps == epochs.stop_at || steps == epochs.most_steps) return *this;
        if (batch + 1 == epochs.most_batches) break;
        if (epochs.validates_every > 0 && steps % epochs.validates_every == 0)
          validate(epochs.validation);
      }
      if (epochs.cut_at > 0) span("cut", 0, 0, epoch + 1, "data");
      if (epochs.validates_every == 0) validate(epochs.validation);
      span("save", 0.1);
    }
    return *this;
  }

  [[nodiscard]] Timeline timeline() const {
    Timeline spans;
    OwnClock clock(0);
    EXPECT_EQ(add_spans(spans, text_ + "call 1", clock), text_.size());
    return spans;
  }
  [[nodiscard]] StepSeries series() const {
    return steps_of(timeline(), find_marker(timeline(), "auto").value(), now_);
  }
  [[nodiscard]] PhaseTimes projected() const {
    const StepSeries seen = series();
    return project(seen, seen.steps.size(), shape_of(seen, /*has_ended=*/false));
  }
  [[nodiscard]] double now() const { return now_; }

 private:
  void validate(double seconds) {
    span("eval", 0);
    span("call", seconds, 4, 8, "Net#0");
  }

  std::string text_;
  double now_ = 0;
};

}  // namespace perfrepro
