#include <nlohmann/json.hpp>

#include "ops/python/blame.hpp"
#include "tests/helpers.hpp"

namespace perfrepro {
namespace {

/// Writes what the Python side does for one process. A name is "user_function",
/// "package.module:function", or that of a built-in function as cProfile has it.
class MadeUpCalls {
 public:
  explicit MadeUpCalls(const std::string& process = "main", double event_ms = 0)
      : dump_{{"process", process},         {"event_seconds", event_ms / 1e3},
              {"functions", Json::array()}, {"edges", Json::array()},
              {"entries", Json::array()},   {"collections", Json::array()},
              {"imports", Json::array()}} {
    dump_["stack"] = {number_of("main")};
  }

  /// A chain of calls from `main`, whose last function takes `ms` by itself.
  MadeUpCalls& call(const Strings& chain, double ms, double calls = 1) {
    int caller = 0;
    for (const auto& name : chain) {
      const int callee = number_of(name);
      const bool is_last = &name == &chain.back();
      CallFigures& figures = edges_[{caller, callee}];
      figures = {is_last ? calls : std::max(figures.calls, 1.0),
                 figures.own_ms + (is_last ? ms : 0), figures.total_ms + ms};
      caller = callee;
    }
    total_ms_ += ms;
    return *this;
  }

  MadeUpCalls& collect_garbage_in(const std::string& name, double ms) {
    dump_["collections"].push_back(
        {number_of(name), number_of(kGarbageCollection), 1, ms / 1e3, ms / 1e3});
    return *this;
  }

  /// The last of these modules, each imported by the one before, takes `ms`: in importlib, or in
  /// a chain of calls that it makes.
  MadeUpCalls& load(const Strings& modules, double ms, const Strings& calls = {}) {
    const Strings importing = {"perfrepro.timer:find_and_load", "importlib._bootstrap:_load"};
    Strings chain = importing;
    for (const auto& module : modules) {
      chain.push_back(module + ":<module>");
      call(chain, 0);
      chain.insert(chain.end(), importing.begin(), importing.end());
    }
    dump_["imports"].push_back(
        {number_of(importing[0]), number_of(modules.back() + ":<module>"), 1, ms / 1e3, ms / 1e3});
    chain.resize(chain.size() - importing.size());
    chain.insert(chain.end(), calls.begin(), calls.end());
    return call(calls.empty() ? importing : chain, ms);
  }

  MadeUpCalls& give_default(const std::string& name, const std::string& argument,
                            const std::string& value) {
    dump_["functions"][number_of(name)]["defaults"][argument] = value;
    return *this;
  }

  MadeUpCalls& give_digest(const std::string& name, const std::string& digest) {
    dump_["functions"][number_of(name)]["digest"] = digest;
    return *this;
  }

  [[nodiscard]] JsonNode dump() const {
    Json dump = dump_;
    std::map<int, CallFigures> entries;
    for (const auto& [ends, figures] : edges_) {
      CallFigures& sum = entries[ends.second];
      sum = {sum.calls + figures.calls, sum.own_ms + figures.own_ms,
             sum.total_ms + figures.total_ms};
      if (ends.first != 0)
        dump["edges"].push_back(
            {ends.first, ends.second, figures.calls, figures.own_ms / 1e3, figures.total_ms / 1e3});
    }
    for (const auto& [function, sum] : entries)
      dump["entries"].push_back({function, sum.calls, sum.own_ms / 1e3, sum.total_ms / 1e3});
    dump["seconds"] = total_ms_ / 1e3;
    return JsonNode::parse(dump.dump(), "a profile");
  }

  [[nodiscard]] FunctionProfile read(double unprofiled_ms = 0) const {
    return read_function_profile({dump()}, 1, {unprofiled_ms});
  }

 private:
  int number_of(const std::string& name) {
    const auto [entry, is_new] = numbers_.try_emplace(name, static_cast<int>(numbers_.size()));
    const Strings parts = split(name, ':');
    const std::string module = parts.size() > 1 ? parts[0] : "train";
    if (!is_new) return entry->second;
    if (starts_with(name, "<built-in") || starts_with(name, "<method")) {
      dump_["functions"].push_back({{"name", name}, {"is_builtin", true}});
    } else {
      dump_["functions"].push_back({{"name", parts.back()},
                                    {"package", parts.size() > 1 ? split(module, '.')[0] : ""},
                                    {"module", module},
                                    {"file", module + ".py"},
                                    {"line", 7}});
    }
    return entry->second;
  }

  Json dump_;
  std::map<std::string, int> numbers_;
  std::map<std::pair<int, int>, CallFigures> edges_;
  double total_ms_ = 0;
};

constexpr const char* kSleep = "<built-in method time.sleep>";
constexpr const char* kPoll = "<method 'poll' of 'select.poll' objects>";

Strings shares_of(const std::vector<ExplainedFunction>& functions) {
  Strings shares;
  for (const auto& function : functions)
    shares.push_back(function.name + " " + std::to_string(std::lround(100 * function.share)));
  return shares;
}

Strings blamed(const MadeUpCalls& base, const MadeUpCalls& candidate) {
  return shares_of(blame_functions({base.read()}, {candidate.read()}, {}));
}

TEST(FunctionBlame, StaysWithAPrivateFunctionWhoseCodeDiffers) {
  const auto side = [](double ms, const char* digest) {
    return MadeUpCalls()
        .call({"step", "lib.frame:apply", "lib.frame:_finalize"}, ms)
        .give_digest("lib.frame:_finalize", digest);
  };
  EXPECT_THAT(blamed(side(1, "3.11:a"), side(9, "3.11:b")), ElementsAre("_finalize 100"));
  EXPECT_THAT(blamed(side(1, "3.11:a"), side(9, "3.11:a")), ElementsAre("apply 100"));
  EXPECT_THAT(blamed(side(1, "3.11:a"), side(9, "3.12:b")), ElementsAre("apply 100"));
}

TEST(FunctionBlame, StaysWithThePrivateHelperThatARewrittenFunctionHasGained) {
  const auto base =
      MadeUpCalls().call({"step", "lib.net:forward"}, 1).give_digest("lib.net:forward", "3.11:a");
  auto slow = MadeUpCalls(base).call({"step", "lib.net:forward", "lib.net:_mask"}, 9);
  EXPECT_THAT(blamed(base, slow), ElementsAre("forward 100"));
  EXPECT_THAT(blamed(base, slow.give_digest("lib.net:forward", "3.11:b")),
              ElementsAre("_mask 100"));
}

TEST(FunctionBlame, NamesTheRewrittenCallerOfAFunctionThatIsAsItWas) {
  const auto side = [](double ms, const char* digest) {
    return MadeUpCalls()
        .call({"step", "lib.matrix:_eval_eye", "lib.cache:lookup"}, ms)
        .give_digest("lib.matrix:_eval_eye", digest)
        .read();
  };
  const auto found = blame_functions({side(1, "3.11:a")}, {side(9, "3.11:b")}, {});
  EXPECT_THAT(shares_of(found), ElementsAre("lookup 100"));
  EXPECT_EQ(found.at(0).changed_caller, "_eval_eye (lib.matrix.py:7)");
}

TEST(FunctionBlame, GoesToTheFunctionThatGrewAndNotToItsLeavesOrToMain) {
  const auto base = MadeUpCalls().call({"step", "tidy", "torch.data:collate"}, 1);
  const auto slow =
      MadeUpCalls(base)
          .call({"step", "tidy", "tidy.<listcomp>", "<built-in method builtins.abs>"}, 6, 9000)
          .call({"step", "tidy", "numpy.core:array"}, 4, 64);
  const auto found = blame_functions({base.read()}, {slow.read()}, {});
  EXPECT_THAT(shares_of(found), ElementsAre("tidy 100"));
  EXPECT_THAT(found.at(0).path, ElementsAre("main (train.py:7)", "step (train.py:7)"));
  EXPECT_THAT(found.at(0).inside, ElementsAre("abs", "array"));
  EXPECT_THAT(shares_of(blame_functions({slow.read()}, {base.read()}, {false})),
              ElementsAre("tidy 100"));
  EXPECT_THAT(shares_of(blame_functions({}, {slow.read()}, {})),
              ElementsAre("tidy 55", "array 36", "collate 9"));
}

TEST(FunctionBlame, GoesToALibrarysPublicFunctionAlsoWhenItsModuleMoved) {
  EXPECT_THAT(blamed(MadeUpCalls().call({"ids", "numpy.setops:unique", "numpy.setops:_sorting"}, 1),
                     MadeUpCalls().call({"ids", "numpy._impl:unique", "numpy._impl:_hashing"}, 9)),
              ElementsAre("unique 100"));
}

TEST(FunctionBlame, GoesToTheOneCallerForWhichAHelperGotSlower) {
  const auto with = [](double ms) {
    return MadeUpCalls().call({"load", "helper", kSleep}, 2).call({"save", "helper", kSleep}, ms);
  };
  EXPECT_THAT(blamed(with(2), with(12)), ElementsAre("save 100"));
}

TEST(FunctionBlame, GoesToTheOutermostNewFunction) {
  const auto base = MadeUpCalls().call({"step", "forward"}, 5);
  EXPECT_THAT(blamed(base, MadeUpCalls(base).call({"step", "log", "render", kSleep}, 5)),
              ElementsAre("log 100"));
}

TEST(FunctionBlame, CountsARewrittenFunctionOnlyByWhatItAdds) {
  EXPECT_THAT(
      blamed(MadeUpCalls().call({"step", "old"}, 50), MadeUpCalls().call({"step", "new"}, 55)),
      ElementsAre("step 100"));
}

TEST(FunctionBlame, NamesGarbageCollectionAndImportsForThemselves) {
  const auto base = MadeUpCalls().call({"step"}, 1);
  EXPECT_THAT(blamed(base, MadeUpCalls().call({"step"}, 11).collect_garbage_in("step", 10)),
              ElementsAre("garbage collection 100"));
  EXPECT_THAT(blamed(base, MadeUpCalls(base).call({"step", "importlib._bootstrap:_load",
                                                   "pandas.core:<module>", "pandas.io:register"},
                                                  9)),
              ElementsAre("import pandas 100"));
}

TEST(FunctionBlame, GivesEachOfNestedImportsItsOwnTime) {
  const auto with = [](double torch_ms, double sympy_ms) {
    return MadeUpCalls()
        .load({"vision"}, 10)
        .load({"vision", "torch"}, torch_ms)
        .load({"vision", "torch", "sympy"}, sympy_ms);
  };
  EXPECT_THAT(blamed(with(100, 20), with(175, 45)),
              ElementsAre("import torch 75", "import sympy 25"));
  const auto calling_on =
      with(100, 20).load({"vision", "slow"}, 9, {"torch.ops:define", "torch.ops:parse"});
  EXPECT_THAT(blamed(with(100, 20), calling_on), ElementsAre("import slow 100"));
}

TEST(FunctionBlame, GoesToAWorkerOnlyAsFarAsItIsWaitedFor) {
  const auto with = [](double waits_ms, double works_ms) {
    const auto own = MadeUpCalls()
                         .call({"torch.data:Loader.__next__", kPoll}, waits_ms)
                         .call({"forward"}, waits_ms > 1 ? 5 : 5 + works_ms);
    const auto worker =
        MadeUpCalls("a DataLoader worker").call({"tidy"}, works_ms).call({kPoll}, 40 - works_ms);
    return read_function_profile({own.dump(), worker.dump()}, 1, {});
  };
  const auto found = blame_functions({with(0, 0)}, {with(20, 25)}, {});
  EXPECT_THAT(shares_of(found), ElementsAre("tidy 100"));
  EXPECT_EQ(found.at(0).process, "a DataLoader worker");
  EXPECT_THAT(shares_of(blame_functions({with(0, 0)}, {with(0, 4)}, {})),
              ElementsAre("forward 100"));
}

TEST(FunctionBlame, AllowsForTheProfilersCost) {
  const auto base = MadeUpCalls("main", 0.001).call({"tiny"}, 0).call({"wait"}, 1);
  const auto slow = MadeUpCalls(base)
                        .call({"tiny", "<built-in method builtins.abs>"}, 20, 20000)
                        .call({"wait"}, 5);
  EXPECT_THAT(shares_of(blame_functions({base.read(1)}, {slow.read(6)}, {true, 5})),
              ElementsAre("wait 100"));
  EXPECT_THAT(shares_of(blame_functions({base.read(1)}, {slow.read(26)}, {true, 25})),
              ElementsAre("tiny 80", "wait 20"))
      << "a loop with a deadline is no longer under a profiler";
}

TEST(FunctionBlame, NeedsEveryProcessAndOwnsUpToWhatItMisses) {
  const auto of = [](double ms) { return MadeUpCalls().call({"step"}, ms).read(); };
  EXPECT_THAT(blame_functions({of(10), of(11), of(16)}, {of(15), of(17), of(18)}, {}), IsEmpty());
  EXPECT_THAT(shares_of(blame_functions({of(10)}, {of(12)}, {true, 10})), ElementsAre("step 20"));
}

TEST(FunctionBlame, FindsTheDefaultsThatChangedOnItsPath) {
  const auto with = [](double ms, const char* strict) {
    return MadeUpCalls()
        .call({"step", "lib.io:load", "lib.io:parse"}, ms)
        .give_default("lib.io:load", "strict", strict)
        .give_default("lib.io:load", "size", "1")
        .read();
  };
  const auto base = with(1, "False");
  const auto slow = with(9, "True");
  const auto changed = changed_arguments(blame_functions({base}, {slow}, {}).at(0), base, slow);
  ASSERT_EQ(changed.size(), 1U);
  EXPECT_EQ(changed[0].key + "=" + changed[0].base, "default.lib.io.load.strict=False");
}

}  // namespace
}  // namespace perfrepro
