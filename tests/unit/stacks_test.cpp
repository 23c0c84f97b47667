#include "matrix/install/gpu_fit.hpp"
#include "matrix/install/package_cache.hpp"
#include "matrix/install/package_index.hpp"
#include "matrix/stack.hpp"
#include "tests/helpers.hpp"

namespace perfrepro {
namespace {

const Matrix& shipped_matrix() {
  static const Matrix matrix(source_folder() / "matrix" / "stacks.json");
  return matrix;
}

Gpu card(const char* capability, const char* driver) {
  return {"card", "", Version(capability), Version(driver)};
}

TEST(StackText, TakesEveryForm) {
  EXPECT_TRUE(shipped_matrix().parse("current").is_plain_current());
  EXPECT_EQ(shipped_matrix().parse("cudnn=9.14").origin, StackSpec::Origin::current);
  EXPECT_EQ(shipped_matrix().parse("/tmp,dtype=bf16").origin, StackSpec::Origin::folder);
  const StackSpec spec =
      shipped_matrix().parse("cpu-1.8, cudnn.benchmark=True,env.LIST=a\\,b=c,source=pip");
  EXPECT_EQ(spec.origin, StackSpec::Origin::release);
  EXPECT_EQ(spec.value("torch"), "1.8.0");
  EXPECT_EQ(spec.source(), PackageSource::pip);
  EXPECT_EQ(spec.settings(), (StringMap{{"cudnn.benchmark", "on"}}));
  EXPECT_EQ(spec.environment(), (StringMap{{"LIST", "a,b=c"}}));
  EXPECT_EQ(split_stack(join_stack({"", spec.keys})).keys, spec.keys);
}

TEST(StackText, TakesTheCudaFromAVersionsLabel) {
  EXPECT_EQ(join_stack(split_stack("torch=2.1.2+cpu")), "torch=2.1.2,cuda=none");
  EXPECT_EQ(join_stack(split_stack("torch==2.1.2+cu118,cuda=11.8")), "torch=2.1.2,cuda=11.8");
}

TEST(StackText, EachMistakeGetsItsCure) {
  const StringMap expected = {{"curent", "did you mean 'current'?"},
                              {"2.3.0", "did you mean 'torch=2.3.0'?"},
                              {"current,cudnn.benchmrk=on", "did you mean 'cudnn.benchmark'?"},
                              {"current,numpy=1.26", "unknown stack key 'numpy' (valid: "},
                              {"current,sdpa=flsh", "did you mean 'flash'?"},
                              {"torch=2.3.0,source=pipp", "did you mean 'pip'?"},
                              {"torch=latest", "is not a version"},
                              {"torch=2.3.0+rocm6.0", "give its CUDA apart"},
                              {"torch=2.3.0+cu121,cuda=11.8", "names two different CUDAs"},
                              {"torch=2.3.0,torch=2.4.0", "gives torch twice"},
                              {"current,env.A=1,2", "write a comma inside a value as \\,"},
                              {"current,", "has an empty part"},
                              {"current,source=pip", "already on disk"},
                              {"nightly", "is a tier"},
                              {"/no/such/folder", "does not exist"}};
  for (const auto& entry : expected) {
    EXPECT_THAT(complaint_of([&] { static_cast<void>(shipped_matrix().parse(entry.first)); }),
                HasSubstr(entry.second));
  }
}

using MatrixFiles = InScratchFolder;

TEST_F(MatrixFiles, EachMistakeGetsItsLineAndCause) {
  const StringMap expected = {
      {R"({"name": "a", "torch": 2.10})", "expected text"},
      {R"({"name": "a", "trch": "2.1"})", "unknown key 'trch'; did you mean 'torch'?"},
      {R"({"name": "a b", "torch": "2.1"})", "'a b' cannot be a name"},
      {R"({"name": "a", "cuda": "12.1"})", "a stack needs 'torch'"},
      {R"({"name": "a", "torch": "2.1", "base": "b"})", "unknown stack 'b'"},
      {R"({"name": "a", "torch": "2"}, {"name": "a", "torch": "1"})", "this name is used twice"}};
  for (const auto& entry : expected) {
    const auto file = write("stacks.json", "{\"format\": 1, \"stacks\": [\n" + entry.first + "]}");
    EXPECT_THAT(complaint_of([&] { const Matrix matrix(file); }),
                HasSubstr("stacks.json:2: " + entry.second));
  }
}

TEST(GpuFit, GivesTheReasonAStackCannotRun) {
  const auto reason = [](const char* cuda, const std::optional<Gpu>& gpu) {
    return why_cuda_cannot_run(Version(cuda), gpu).value_or("fits");
  };
  EXPECT_THAT(reason("12.9", std::nullopt), HasSubstr("no GPU"));
  EXPECT_THAT(reason("11.2", card("9.0", "13.0")),
              HasSubstr("too new for CUDA 11.2: it needs 11.8"));
  EXPECT_THAT(reason("13.0", card("6.1", "13.0")), HasSubstr("too old for CUDA 13.0"));
  EXPECT_THAT(reason("13.0", card("9.0", "12.4")), HasSubstr("the driver is too old"));
  EXPECT_THAT(reason("10.2", card("7.5", "10.1")), HasSubstr("the driver is too old"));
  EXPECT_EQ(reason("12.9", card("9.0", "12.4")), "fits");
  EXPECT_EQ(reason("10.0", card("7.5", "13.0")), "fits");
}

TEST(GpuFit, KnowsWhichCardsWheelsAndCudnnLeaveOut) {
  const auto reason = [](const char* stack, const char* capability) {
    return why_stack_cannot_run(shipped_matrix().parse(stack), card(capability, "13.0"))
        .value_or("fits");
  };
  EXPECT_THAT(reason("cu128-2.10", "6.1"),
              HasSubstr("wheel of torch 2.10.0 for CUDA 12.8, which needs 7.0"));
  EXPECT_THAT(reason("torch=2.8.0,cuda=12.9,source=pip", "5.2"), HasSubstr("needs 7.0"));
  EXPECT_THAT(reason("torch=2.11.0,cuda=12.8,source=pip", "7.0"), HasSubstr("needs 7.5"));
  EXPECT_THAT(reason("torch=2.7.1,cuda=12.6,cudnn=9.11", "7.0"),
              HasSubstr("too old for cuDNN 9.11"));
  EXPECT_EQ(reason("cu128-2.10", "7.0"), "fits");
  EXPECT_EQ(reason("cu126-2.7", "5.2"), "fits");
  EXPECT_EQ(reason("torch=2.10.0,cuda=12.9,source=conda", "6.1"), "fits");
}

TEST(ShippedStacks, NameOnlyKnownReleases) {
  const auto known = KnownReleases::read(source_folder() / "matrix" / "releases.json");
  for (const auto& stack : shipped_matrix().stacks()) {
    const StackSpec spec = shipped_matrix().parse(stack.name);
    for (const auto& [key, versions] :
         {std::pair("torch", known.torch), {"cuda", known.cuda}, {"cudnn", known.cudnn}}) {
      const Version version(spec.value(key));
      EXPECT_TRUE(version.empty() || newest_covered(version, versions)) << stack.name << ' ' << key;
    }
    if (spec.source() == PackageSource::pip && spec.wants_gpu()) {
      EXPECT_EQ(known.wheel_cuda(Version(spec.value("torch"))), spec.value("cuda")) << stack.name;
    }
  }
  Strings nightly;
  for (const auto& name : shipped_matrix().expand({"nightly"}))
    nightly.push_back(shipped_matrix().parse(name).value("torch"));
  EXPECT_THAT(nightly, Contains(known.torch.back()));
}

class Releases : public testing::Test {
 protected:
  Releases() {
    indexes_.offered = [this](PackageSource source, const std::string& /*cuda*/) -> Packages {
      if (offline_) throw CannotMeasure("offline");
      if (source == PackageSource::pip)
        return {{"torch", "2.2.0", "12.1", PackageSource::pip, ""},
                {"torch", "2.3.0", "12.1", PackageSource::pip, ""},
                {"torch", "2.9.0", "12.8", PackageSource::pip, ""},
                {"torch", "2.9.1", "12.8", PackageSource::pip, ""}};
      return {{"torch", "2.3.0", "", PackageSource::conda, ""},
              {"torch", "2.3.1", "", PackageSource::conda, ""},
              {"torch", "2.3.1", "11.8", PackageSource::conda, ""},
              {"torch", "2.3.1", "12.0", PackageSource::conda, ""}};
    };
  }
  std::string choose(const std::string& text, const std::optional<Gpu>& gpu = {}) {
    return choose_release(shipped_matrix().parse(text), gpu, indexes_).id();
  }
  void go_offline_with(const Package& installed) {
    indexes_.installed = {installed};
    offline_ = true;
  }
  /// The wheels of these releases turn out to be for another CUDA than they are listed with.
  void let_wheels_name(const StringMap& cudas) {
    indexes_.checked = [this, cudas](Package package) {
      if (package.source != PackageSource::pip) return package;
      checked_.push_back(package.version);
      if (cudas.count(package.version) > 0) package.cuda = cudas.at(package.version);
      return package;
    };
  }
  [[nodiscard]] const Strings& checked() const { return checked_; }

 private:
  Strings checked_;
  bool offline_ = false;
  TorchIndexes indexes_{{},
                        {PackageSource::conda, PackageSource::pip},
                        nullptr,
                        KnownReleases::read(source_folder() / "matrix" / "releases.json")};
};

TEST_F(Releases, FollowTheMachine) {
  EXPECT_EQ(choose("torch=2.3"), "torch-2.3.1-cpu-conda");
  EXPECT_EQ(choose("torch=2.2.0"), "torch-2.2.0-cuda12.1-pip");
  EXPECT_EQ(choose("torch=2.3.1", card("9.0", "13.0")), "torch-2.3.1-cuda12.0-conda");
  EXPECT_EQ(choose("torch=2.3.1", card("9.0", "11.8")), "torch-2.3.1-cuda11.8-conda");
  EXPECT_EQ(choose("torch=2.3.1", card("12.0", "13.0")), "torch-2.3.1-cpu-conda");
  EXPECT_EQ(choose("torch=2.3.0", card("9.0", "13.0")), "torch-2.3.0-cuda12.1-pip");
}

TEST_F(Releases, AreNotWheelsThatLeaveTheCardOut) {
  EXPECT_EQ(choose("torch=2,source=pip", card("7.0", "13.0")), "torch-2.9.1-cuda12.8-pip");
  EXPECT_EQ(choose("torch=2,source=pip", card("6.1", "13.0")), "torch-2.3.0-cuda12.1-pip");
  EXPECT_EQ(choose("torch=2,cuda=12,source=pip", card("6.1", "13.0")), "torch-2.3.0-cuda12.1-pip");
}

TEST_F(Releases, HaveTheCudaThatTheirWheelNames) {
  let_wheels_name({{"2.9.1", "14.1"}, {"2.2.0", ""}});
  EXPECT_EQ(choose("torch=2.9,cuda=14.1"), "torch-2.9.1-cuda14.1-pip");
  EXPECT_THAT(checked(), ElementsAre("2.9.1")) << "each check is a request";
  EXPECT_EQ(choose("torch=2.9,cuda=12.8"), "torch-2.9.0-cuda12.8-pip");
  EXPECT_EQ(choose("torch=2.2.0", card("9.0", "13.0")), "torch-2.2.0-cpu-pip");
  EXPECT_THAT(complaint_of<CannotRunHere>([&] { choose("torch=2.9.1,cuda=12.8"); }),
              HasSubstr("only cuda=14.1,source=pip"));
}

TEST_F(Releases, ThatDoNotExistGetTheNearest) {
  EXPECT_EQ(complaint_of([&] { choose("torch=2.2.7"); }),
            "there is no torch 2.2.7; the nearest are 2.2.0, 2.3.0, 2.3.1");
  EXPECT_THAT(complaint_of([&] { choose("torch=2.2.0,source=conda"); }),
              HasSubstr("no torch 2.2.0 from conda"));
  EXPECT_THAT(complaint_of([&] { choose("torch=2.3.1,cuda=12.7"); }),
              HasSubstr("no CUDA 12.7; the nearest are 12.5, 12.6, 12.8"));
  EXPECT_THAT(complaint_of<CannotRunHere>([&] { choose("torch=2.3.0,cuda=11.8"); }),
              HasSubstr("PERFREPRO_PIP_INDEX"));
}

TEST_F(Releases, ThatAreInstalledNeedNoNetwork) {
  go_offline_with({"torch", "2.1.2", "", PackageSource::conda, ""});
  EXPECT_EQ(choose("torch=2.1.2"), "torch-2.1.2-cpu-conda");
  EXPECT_EQ(choose("torch=2.1"), "torch-2.1.2-cpu-conda");
  EXPECT_EQ(complaint_of<CannotMeasure>([&] { choose("torch=2.3.0"); }), "offline");
}

TEST(CondaBuilds, PreferMklAndReadTheirCuda) {
  const Packages packages = read_conda_torch(JsonNode::parse(R"({"result": {"pkgs": [
      {"version": "2.3.0", "build": "cpu_generic_py311h0_1"}, {"version": "2.3.0", "build": "cpu_mkl_py311h0_101"},
      {"version": "2.3.0", "build": "cpu_mkl_py312h0_101"}, {"version": "1.7.1", "build": "cuda102py37h0_1"}]}})",
                                                             "answer"));
  ASSERT_EQ(packages.size(), 2U);
  EXPECT_EQ(packages[0].requirement, "pytorch=2.3.0=cpu_mkl_py311*")
      << "2.3 cannot compile on 3.12";
  EXPECT_EQ(packages[1].id(), "torch-1.7.1-cuda10.2-conda");
}

TEST(CondaBuilds, OfCudnnAreThoseThatHoldItsLibraries) {
  const Packages packages = read_conda_cudnn(JsonNode::parse(R"({"result": {"pkgs": [
      {"name": "cudnn", "version": "9.10.2.21", "build": "h0", "depends": ["cuda-version >=12,<13", "libcudnn-dev 9.10.2.21 h1"]},
      {"name": "libcudnn", "version": "9.10.2.21", "build": "h2", "depends": ["cuda-version >=12,<13"]},
      {"name": "libcudnn", "version": "9.20.0.48", "build": "h3", "depends": ["cuda-version >=13,<14"]},
      {"name": "cudnn", "version": "8.9.7.29", "build": "h4", "depends": ["cuda-version >=12.0,<13"]}]}})",
                                                             "answer"),
                                             "12");
  ASSERT_EQ(packages.size(), 2U);
  EXPECT_EQ(packages[0].requirement, "libcudnn=9.10.2.21=h2");
  EXPECT_EQ(packages[1].requirement, "cudnn=8.9.7.29=h4");
}

TEST(Installs, AreRefusedOnAFullDisk) {
  const Package wheel{"torch", "2.11.0", "13.0", PackageSource::pip, ""};
  EXPECT_THAT(
      complaint_of<CannotMeasure>([&] { require_disk_space(wheel, "/cache", 4ULL << 30U); }),
      HasSubstr("takes up to 9.00 GiB, but /cache has 4.00 GiB free"));
  EXPECT_NO_THROW(require_disk_space(wheel, "/cache", 10ULL << 30U));
}

TEST(LoadedLibraries, MustBeTheDeclaredOnes) {
  Stack stack{shipped_matrix().parse("current,cudnn=9.14"), {0}, {"/t", "2.11.0", true, "13.0"}};
  const auto mismatch = [&](const char* torch, const char* cudnn, const Strings& libraries) {
    return stack.mismatch({{{"torch", torch}, {"cudnn", cudnn}}, {}, libraries}).value_or("agrees");
  };
  EXPECT_EQ(mismatch("2.11.0", "9.14.0",
                     {"/t/lib/libc10.so", "/s/libcudnn.so.9", "/s/libcudnn_cnn.so.9"}),
            "agrees");
  EXPECT_EQ(mismatch("2.11.0", "9.19.0", {}), "the stack declares cudnn 9.14 but loaded 9.19.0");
  EXPECT_EQ(mismatch("2.10.0", "9.14.0", {}), "the stack declares torch 2.11.0 but loaded 2.10.0");
  EXPECT_THAT(mismatch("2.11.0", "9.14.0", {"/other/libc10.so"}), HasSubstr("in place of"));
  EXPECT_THAT(mismatch("2.11.0", "9.14.0", {"/s/libcudnn.so.9", "/w/libcudnn_cnn.so.9"}),
              HasSubstr("two cuDNNs"));
  stack.preloaded_cudnn = "/s/libcudnn.so.9";
  EXPECT_EQ(mismatch("2.11.0", "9.14.0",
                     {"/s/libcudnn.so.9", "/s/libcudnn_cnn.so.9", "/w/libcudnn.so.9"}),
            "agrees");
  EXPECT_THAT(mismatch("2.11.0", "9.14.0",
                       {"/s/libcudnn.so.9", "/w/libcudnn.so.9", "/w/libcudnn_cnn.so.9"}),
              HasSubstr("two cuDNNs"));
}

TEST(LoadedLibraries, AreCheckedOnACpuWhereTheStackNamesThem) {
  const Stack stack{shipped_matrix().parse("cu112-1.9"), {}, {"/t", "1.9.1", true, "11.2"}};
  EXPECT_EQ(stack.environment(), (StringMap{{"PERFREPRO_REPORT_CUDA", "1"}}));
  EXPECT_EQ(stack.mismatch({{{"torch", "1.9.1"}, {"cuda", "11.8"}}, {}, {}}),
            "the stack declares cuda 11.2 but loaded 11.8");
  EXPECT_EQ(stack.mismatch({{{"torch", "1.9.1"}, {"cuda", "11.2"}}, {}, {}}), std::nullopt);
  const Stack with_cudnn{shipped_matrix().parse("cu112-1.9,cudnn=8.2"), {}, stack.libtorch};
  EXPECT_EQ(with_cudnn.mismatch({{{"torch", "1.9.1"}, {"cuda", "11.2"}}, {}, {}}),
            "the stack declares cudnn 8.2 but loaded none");
  const Stack unnamed{shipped_matrix().parse("torch=1.9.1"), {}, stack.libtorch};
  EXPECT_THAT(unnamed.environment(), IsEmpty());
}

}  // namespace
}  // namespace perfrepro
