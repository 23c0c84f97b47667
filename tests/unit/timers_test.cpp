#include "judge/job/timers.hpp"

#include <fmt/format.h>

#include "tests/helpers.hpp"

namespace perfrepro {
namespace {

std::vector<Timer> timers_of(const std::string& lines, TimerNames& names) {
  Timeline spans;
  OwnClock clock(0);
  add_spans(spans, lines, clock);
  return timers_in({&spans}, names);
}

Strings names_of_timers(const Strings& places, TimerNames names = {}) {
  std::string lines;
  for (const auto& place : places) lines += "timer 1 2 1 0.5 " + place + '\n';
  Strings found;
  for (const Timer& timer : timers_of(lines, names)) found.push_back(timer.name);
  return found;
}

TEST(OwnTimers, AreNamedByTheirLinesAndByWhatTellsThemApart) {
  EXPECT_THAT(
      names_of_timers({"line5@a line3@b line20@c line30@e", "line5@a line3@b line21@d line30@e",
                       "line9@f line8@g\tn=8", "line9@f line9@f\tn=8", "line9@f line8@g\tn=64"}),
      ElementsAre("line5_from_line20", "line5_from_line21", "line9[n=8]", "line9[n=64]"));
}

TEST(OwnTimers, KeepTheirNamesInACommitThatMovesThem) {
  TimerNames names;
  timers_of("timer 1 2 1 1 line5@a line4@x\ntimer 1 2 1 1 line7@b line6@y\n", names);
  EXPECT_THAT(names_of_timers({"line5@c line4@z", "line7@a line6@x", "line9@b line8@y"}, names),
              ElementsAre("line5_new", "line5", "line7"));
}

TEST(OwnTimers, InALoopOverDataAreOneCase) {
  Strings places;
  for (int row = 0; row < 100; ++row) places.push_back(fmt::format("line5@a line4@b\trow={}", row));
  EXPECT_THAT(names_of_timers(places), ElementsAre("line5"));
}

TEST(OwnTimers, ArePerCallAndHoldNeitherWarmUpNorPauses) {
  TimerNames names;
  const auto timers = timers_of(
      "timer 0 9e9 1 9 line2@a line2@a\n"
      "timer 9e9 10e9 100 1 line2@a line2@a\n"
      "pause 11e9 15e9 0 0\n"
      "timer 10e9 19e9 100 9 line2@a line2@a\n"
      "timer 20e9 21e9 1 1 line7@b line6@c\n"
      "timer 20e9 22e9 0 2 line7@b line6@c\n",
      names);
  ASSERT_EQ(timers.size(), 1) << "the other only tells the time";
  EXPECT_DOUBLE_EQ(timer_sample(timers[0]).means.at(Metric::wall), 30);
  EXPECT_EQ(timer_sample(timers[0]).figures.at(Metric::first_call), 9000);
  EXPECT_EQ(timer_notes(timers[0]).remark, "");
}

TEST(OwnTimers, ThatAreSummedKeepTheirFirstReading) {
  TimerNames names;
  const auto timers = timers_of(
      "summed 1 1 0 0 line2@a line1@b\ntimer 1 2 1 5 line2@a line1@b\n"
      "timer 2 3 1 1 line2@a line1@b\n",
      names);
  EXPECT_DOUBLE_EQ(timer_sample(timers.at(0)).means.at(Metric::wall), 3000);
}

TEST(OwnTimers, ThatPickTheirCountMakeASuiteUnlessTheProgramGoesOnToTrain) {
  const Marker marker{Span::Kind::optimizer, {}};
  Timeline spans;
  const auto step = [&](int from, int to) {
    for (int second = from; second < to; ++second) spans.push_back({marker.kind, 0, second + 0.5});
  };
  step(0, 2);
  EXPECT_FALSE(is_suite(spans, marker, 1.5));
  spans.push_back({Span::Kind::autorange, 2, 2});
  step(2, 10);
  spans.push_back({Span::Kind::autorange, 2, 10});
  EXPECT_TRUE(is_suite(spans, marker, 1.5)) << "those steps were what it timed";
  step(10, 30);
  EXPECT_FALSE(is_suite(spans, marker, 1.5));
  spans.push_back({Span::Kind::suite, 30, 30});
  EXPECT_TRUE(is_suite(spans, marker, 1.5));
}

TEST(OwnTimers, ThatLeaveTheGpuAtWorkArePointedOut) {
  TimerNames names;
  const auto timers =
      timers_of("unfinished 2 2 0 0 line2@a line1@b\ntimer 1 2 1 1 line2@a line1@b\n", names);
  EXPECT_THAT(timer_notes(timers.at(0)).remark, HasSubstr("does not wait for the GPU"));
}

}  // namespace
}  // namespace perfrepro
