#include <nlohmann/json.hpp>
#include <random>

#include "judge/limit_rule.hpp"
#include "model/files/result_file.hpp"
#include "model/stack_text.hpp"
#include "support/process.hpp"
#include "support/program_output.hpp"
#include "support/withheld_values.hpp"
#include "tests/helpers.hpp"

// Every secret here is made up.
namespace perfrepro {
namespace {

class Withholding : public InScratchFolder {
 protected:
  ~Withholding() override { ask_to_share(""); }

  std::string random_text(const Strings& pieces, int most) {
    std::string text;
    for (auto count = random_() % most; count > 0; --count)
      text += pieces[random_() % pieces.size()];
    return text;
  }

 private:
  std::mt19937 random_{7};  // NOLINT(cert-msc*): the same on every run
};

TEST_F(Withholding, KeepsOnlyNumbersSwitchesAndTuningSettings) {
  for (const std::string kept :
       {"env.A=1", "env.A=-0.5", "env.A=1e-4", "env.A=0\\,1", "env.A=OFF",
        "env.A=", "env.A={scratch}", "env.PYTORCH_ALLOC_CONF=expandable_segments:True",
        "git.build=make", "label=any text"})
    EXPECT_EQ(withhold_in_stack("current," + kept), "current," + kept);
  for (const std::string left_out :
       {"env.A=word", "env.A=10.1.2.3", "env.A=12345678901", "env.DB_PASSWORD=1234",
        "env.OMP_X=word", "env.XLA_FLAGS=--xla_dump_to=/srv/x", "git.build=make KEY=word",
        "env.A=1\nword"}) {
    EXPECT_THAT(withhold_in_stack("w@" + left_out + ",dtype=float16"),
                testing::MatchesRegex("w@[^=]*=[.]{3}[0-9a-f]{4},dtype=float16"));
  }
}

TEST_F(Withholding, GivesTheValueBackToTheProgramAlone) {
  const StackParts parts = split_stack("env.A=made\\,up");
  EXPECT_THAT(join_stack(parts), Not(HasSubstr("made")));
  EXPECT_EQ((StackSpec{"", {}, {}, parts.keys}.environment().at("A")), "made,up");
  EXPECT_EQ(as_printed(join_stack(parts)), "env.A=made\\,up");
  EXPECT_THAT(complaint_of([] { real_value("env.B", "...0000"); }), HasSubstr("write the value"));
}

TEST_F(Withholding, TellsAllValuesApart) {
  for (int number = 0; number < 2000; ++number) {
    const std::string value = "v" + std::to_string(number);
    EXPECT_EQ(real_value("env.MANY", withhold("env.MANY", value)), value);
  }
}

TEST_F(Withholding, IsTheSameInCMake) {
  std::string script =
      "include([[" + (source_folder() / "cmake/PerfreproWithhold.cmake").string() + "]])\n";
  std::string expected;
  for (int index = 0; index < 100; ++index) {
    const std::string stack =
        "current,env.IN_CMAKE=" +
        random_text({"1", "0", ".", "e", "on", "x", "\\,", ";", " ", "=", "\"", "$", "é", "[", "/"},
                    5) +
        ",env.OMP_PLACES=cores";
    script += "_perfrepro_withhold(out [=====[" + stack + "]=====] \"\")\nmessage(\"${out}\")\n";
    expected += withhold_in_stack(stack) + '\n';
  }
  EXPECT_EQ(run_command({{"cmake", "-P", write("withhold.cmake", script)}}).log, expected);
}

TEST_F(Withholding, LeavesAnExceptionMatchingItsOwnValue) {
  const std::string stored = withhold_in_stack("env.MODE=high");
  for (const char* asked : {"", "env.MODE"}) {
    ask_to_share(asked);
    for (const std::string& pattern : {stored, std::string("env.MODE=high")}) {
      EXPECT_TRUE(stack_matches(pattern, {"current,env.MODE=high"}));
      EXPECT_FALSE(stack_matches(pattern, {"current,env.MODE=low"}));
    }
  }
  EXPECT_THAT(complaint_of([] { ask_to_share("outputs"); }), HasSubstr("did you mean 'output'"));
}

TEST_F(Withholding, KeepsTheShapeOfACommand) {
  for (const auto& [typed, shared] :
       StringMap{{"/srv/env/bin/python tools/train.py --lr 0.1 --amp --n=4 seed=1",
                  "python train.py --lr 0.1 --amp --n=4 seed=1"},
                 {"python -m our.trainer -u me:word -pword --db=word word data=word d29yZA==",
                  "python -m our.trainer -u ... ... --db=... ... ... ..."},
                 {"scripts/go -m word --password 123456 --out {scratch}",
                  "./go -m ... --password ... --out {scratch}"}})
    EXPECT_EQ(join(shared_command(split(typed, ' ')), " "), shared);
}

TEST_F(Withholding, LeavesOutAnyOutputHoweverItIsCut) {
  const std::string marks = as_output("|");
  for (int index = 0; index < 500; ++index) {
    const std::string printed = random_text(
        {"Z", "\n", " ", marks, marks.substr(0, 2), marks.substr(2, 1), marks.substr(4), "://"},
        12);
    const std::string message = "it failed: " + as_output(printed) + "; ours";
    for (const auto& part :
         {message, gist_of(message), last_lines(message, 1), message.substr(0, 17)})
      EXPECT_THAT(for_others(part), Not(HasSubstr("Z"))) << printed;
    EXPECT_EQ(without_marks(message), "it failed: " + without_marks(printed) + "; ours");
  }
  EXPECT_EQ(for_others("it failed:\n" + as_output("one\ntwo") + "\nours\n"),
            "it failed:\n[output left out: --share output shows it]\nours\n");
}

TEST_F(Withholding, LastsInAResultFile) {
  const std::string placeholder = withhold("env.A", "madeup");
  write_result_file(path("result.json"), {{"summary", "it raised " + as_output("no madeup here")}});
  EXPECT_EQ(JsonNode::load(path("result.json")).text_of("summary"),
            "it raised no " + placeholder + " here");
  EXPECT_EQ(for_others(load_result_file(path("result.json")).text_of("summary")), "it raised ...");
}

TEST_F(Withholding, CoversAResultOfAnEarlierRelease) {
  write_json_file(
      path("old.json"),
      {{"stack", "current,env.A=olden"},
       {"summary", "a/b failed on current,env.A=olden: it raised printed"},
       {"cases", {{{"verdict", "error"}, {"reason", "it raised printed\nmore printed"}}}}});
  const JsonNode old = load_result_file(path("old.json"));
  for (const auto& text :
       {old.text_of("stack"), old.text_of("summary"), old.items_of("cases")[0].text_of("reason")})
    EXPECT_THAT(for_others(text), AllOf(Not(HasSubstr("olden")), Not(HasSubstr("printed"))));
  EXPECT_EQ(as_printed(old.text_of("summary")),
            "a/b failed on current,env.A=olden: it raised printed");
}

}  // namespace
}  // namespace perfrepro
