// Seeded damage to sound input. A reader must refuse it with its own error, or read something that
// survives being written and read again.

#include <random>

#include "model/files/result_json.hpp"
#include "model/stack_text.hpp"
#include "model/threshold.hpp"
#include "ops/profile/profile.hpp"
#include "ops/replay/filling.hpp"
#include "ops/replay/import.hpp"
#include "repros/input_pipeline/tfrecord.hpp"
#include "tests/unit/made_up_trace.hpp"

namespace perfrepro {
namespace {

class Damage : public InScratchFolder {
 protected:
  std::size_t below(std::size_t bound) { return random_() % bound; }

  std::string with_bytes_damaged(std::string text) {
    static const Strings pieces = {"",  ",", "=",   "\\", "\"", "[",    "}",
                                   "-", "0", "e99", " ",  "\n", "\xFF", std::string(1, '\0')};
    return text.replace(below(text.size()), below(4), pieces[below(pieces.size())]);
  }

  /// Still JSON, but with one value replaced by another of any type.
  std::string with_value_damaged(const std::string& text) {
    static const Json values = Json::parse(
        R"([null, true, 0, -1, 0.5, 1e308, 9223372036854775807, 18446744073709551615, "", "x", [], [[]], [-1], {}])");
    Json root = Json::parse(text);
    Json* value = &root;
    while (value->is_structured() && !value->empty() && (value == &root || below(12) > 0))
      value = &*std::next(value->begin(), static_cast<std::ptrdiff_t>(below(value->size())));
    *value = values[below(values.size())];
    return root.dump();
  }

  /// Both outcomes must occur, or the damage was too slight or too heavy to show anything.
  void survive(const std::string& sound, bool is_json,
               const std::function<void(const std::string&)>& read) {
    constexpr int kTries = 300;
    int refused = 0;
    for (int attempt = 0; attempt < kTries; ++attempt) {
      const std::string damaged =
          is_json && attempt % 3 > 0 ? with_value_damaged(sound) : with_bytes_damaged(sound);
      SCOPED_TRACE(damaged);
      try {
        read(damaged);
      } catch (const BadInput&) {
        ++refused;
      }
    }
    EXPECT_THAT(refused, AllOf(testing::Gt(0), testing::Lt(kTries)));
  }

  static std::string sound_trace() {
    MadeUpTrace trace;
    return trace
        .call("a/b",
              [&] {
                trace.op("aten::gather", profiled({"float [8,4]", "Scalar 1", "long int [8,2]"}, 1),
                         4, [&] { trace.kernel("gather", 9); });
                trace.op("GatherBackward0", profiled({"float [8,2]"}, 1), 2, [&] {
                  trace.op("aten::lstm",
                           profiled({"float [2]", "TensorList [[2],[3]]", "ScalarList [1, 2]"}), 2,
                           [&] { trace.kernel("rnn", 3); });
                });
              })
        .text();
  }

 private:
  std::mt19937_64 random_{8};  // NOLINT(cert-*): seeded, so that the test cannot flicker
};

TEST_F(Damage, ToAStack) {
  survive("current,torch=2.3,cudnn.tf32=off,env.A=b\\,c,dtype=bf16", false,
          [](const std::string& text) {
            const StackParts parts = split_stack(text);
            StackParts again;
            ASSERT_NO_THROW(again = split_stack(join_stack(parts)));
            EXPECT_EQ(std::tie(again.head, again.keys), std::tie(parts.head, parts.keys));
          });
}

TEST_F(Damage, ToThresholds) {
  Thresholds few = read_thresholds(source_folder() / "thresholds" / kPortableFile);
  few.resize(2);
  write_thresholds(path(kPortableFile), few);
  survive(read_file(path(kPortableFile)), true, [&](const std::string& text) {
    const Thresholds read = read_thresholds(write(kPortableFile, text));
    write_thresholds(path(kPortableFile), read);
    EXPECT_NO_THROW(EXPECT_EQ(read_thresholds(path(kPortableFile)).size(), read.size()));
  });
}

TEST_F(Damage, ToAResult) {
  RunResult sound = unjudged_run({"current"}, {measured("a/b", {1, 2, 3})});
  sound.cases[0].limits = {{Metric::wall, "", 2, {1, 1, 1}, Verdict::pass, 1, "", "x.json"}};
  survive(json_line(to_json(sound)), true, [](const std::string& text) {
    const std::string written = json_line(to_json(read_as<RunResult>(JsonNode::parse(text, "r"))));
    EXPECT_NO_THROW(read_as<RunResult>(JsonNode::parse(written, "r"))) << written;
  });
}

TEST_F(Damage, ToATrace) {
  survive(sound_trace(), true, [&](const std::string& text) {
    const Trace trace = read_trace(write("t.json", text));
    profile_of(trace, {true, {{"a/b", 1}}, 1});
    write_replay(path("r.json"), replay_of(trace, {}, "t"));
    EXPECT_NO_THROW(read_replay(path("r.json"))) << read_file(path("r.json"));
  });
}

TEST_F(Damage, ToAReplay) {
  write_replay(path("r.json"), replay_of(read_trace(write("t.json", sound_trace())), {}, "t"));
  survive(read_file(path("r.json")), true, [&](const std::string& text) {
    Replay replay = read_replay(write("r.json", text));
    for (auto& op : replay.ops) choose_fillings(op.op, op.arguments);
    write_replay(path("r.json"), replay);
    EXPECT_NO_THROW(EXPECT_EQ(read_replay(path("r.json")).ops.size(), replay.ops.size()));
  });
}

TEST_F(Damage, ToATfRecordNeverGivesAnotherImage) {
  const std::string jpeg = "\xFF\xD8\xFF not much of a picture";
  const std::string example = tfrecord::make_example(jpeg, 3);
  survive(tfrecord::frame(example) + tfrecord::frame(example), false,
          [&](const std::string& bytes) {
            try {
              tfrecord::Reader reader(write("shard", bytes));
              while (const auto image = reader.next_jpeg()) EXPECT_EQ(*image, jpeg);
            } catch (const std::runtime_error& error) {
              throw BadInput(error.what());
            }
          });
  // With a sound checksum around it, the damage reaches the parser of examples.
  survive(example, false, [&](const std::string& bytes) {
    try {
      EXPECT_THAT(bytes, HasSubstr(std::string(tfrecord::jpeg_of_example(bytes))));
    } catch (const std::runtime_error& error) {
      throw BadInput(error.what());
    }
  });
}

}  // namespace
}  // namespace perfrepro
