#include "matrix/install/requirements.hpp"

#include <array>
#include <random>

#include "matrix/install/installers.hpp"
#include "support/errors.hpp"
#include "tests/helpers.hpp"

namespace perfrepro {
namespace {

using Requiring = InScratchFolder;

TEST_F(Requiring, LeavesTorchAndItsCompanionsToTheStack) {
  write("base.txt", "Pillow>=9 \\\r\n  ; os_name == 'posix'\r\n-r all.txt\r\n");
  const fs::path file = write("all.txt",
                              "\xEF\xBB\xBFtorch==2.1.2+cu118\nTorchVision==0.16 # ours\n# none\n\n"
                              "nvidia-cublas-cu12==12.1\ntorchmetrics\n-r base.txt");
  const Requirements read = read_requirements({"numpy<2"}, {file});
  EXPECT_THAT(read.lines,
              ElementsAre("numpy<2", "torchmetrics", "Pillow>=9   ; os_name == 'posix'"));
  EXPECT_THAT(read.companions, ElementsAre("torchvision"));
  EXPECT_THAT(read.notes, Contains(StartsWith("torchvision follows each stack's torch")));
  EXPECT_THAT(complaint_of([] { read_requirements({"--target=/usr"}, {}); }),
              HasSubstr("one package"));
  EXPECT_THAT(complaint_of([&] { read_requirements({}, {path("absent.txt")}); }),
              HasSubstr("absent.txt"));
}

TEST_F(Requiring, FitsEachRelease) {
  EXPECT_THAT(constraints_for("2.8.0"),
              ElementsAre("torch==2.8.0.*", "torchvision==0.23.*", "torchaudio==2.8.*"));
  EXPECT_THAT(constraints_for("2.16.0"),
              ElementsAre("torch==2.16.0.*", "torchvision>=0.29", "torchaudio>=2.11"));
  EXPECT_THAT(constraints_for("1.12.1"), ElementsAre("torch==1.12.1.*", "numpy<2",
                                                     "torchvision==0.13.*", "torchaudio==0.12.*"));
  EXPECT_THAT(constraints_for("1.2.0"),
              AllOf(Contains("torchvision==0.4.*"), Contains("pillow<7")));
}

TEST_F(Requiring, KeepsOptionsAddressesAndVariablesForPip) {
  const fs::path file =
      write("all.txt",
            "# caf\xE9\n--find-links ${HOME}/wheels\n--constraint=\"our pins.txt\"\n./local\n"
            "torch @ file:///wheels/torch.whl\ntriton==3.0 \\\n  --hash=sha256:00\npytorch=2.1\n"
            "nvidia_cudnn_frontend>=1 ; os_name == 'posix'\n");
  EXPECT_THAT(
      read_requirements({}, {file}).lines,
      ElementsAre("--find-links ${HOME}/wheels", "-c '" + path("our pins.txt").string() + "'",
                  "./local", "nvidia_cudnn_frontend>=1 ; os_name == 'posix'"));
}

TEST_F(Requiring, NamesTheLineOfAnUnknownOption) {
  EXPECT_THAT(complaint_of([&] { read_requirements({}, {write("all.txt", "numpy\n--upgrde\n")}); }),
              HasSubstr("all.txt:2: pip does not accept '--upgrde'"));
}

TEST_F(Requiring, TellsWhatComesWithTorchFromOtherPackagesOfNvidia) {
  const Requirements read =
      read_requirements({"nvidia-cudnn-cu12==9.1.0.70", "nvidia-modelopt==0.3",
                         "nvidia-cudnn-frontend==1.0", "triton==3.0"},
                        {});
  EXPECT_THAT(read.with_torch, ElementsAre("nvidia-cudnn-cu12==9.1.0.70", "triton==3.0"));
  EXPECT_THAT(read.lines, ElementsAre("nvidia-modelopt==0.3", "nvidia-cudnn-frontend==1.0"));
}

TEST(Specifiers, FollowPep440) {
  for (const auto& [line, inside, outside] : std::vector<std::array<std::string, 3>>{
           {"a~=1.4.2", "1.4.9", "1.5"},
           {"a ~= 1.4", "1.9", "2.0"},
           {"a (>=1, <2)", "1.9", "2.0rc1"},
           {"a==2.3.*", "2.3.1+cpu", "2.30"},
           {"a!=1.5.*", "1.6", "1.5.2"},
           {"a==1.0", "1.0.0", "1.0.1"},
           {"a==2.1+cpu", "2.1+cpu", "2.1+cu118"},
           {"A_b[x]>1 ; os_name == 'nt' --hash=sha256:0", "1.1", "1"}}) {
    EXPECT_TRUE(parse_requirement(line).value().allows(inside)) << line;
    EXPECT_FALSE(parse_requirement(line).value().allows(outside)) << line;
  }
  EXPECT_FALSE(parse_requirement("alpha-1.0-py3-none-any.whl"));
  EXPECT_EQ(parse_requirement("a @ https://host/x;y.whl ; os_name == 'nt'").value().marker,
            "os_name == 'nt'");
}

TEST(Markers, AgreeWithTheLogicThatMadeThem) {
  const std::vector<std::pair<std::string, bool>> leaves = {
      {"python_version >= '3.9'", true},
      {"python_full_version<\"3.11.4\"", false},
      {"python_full_version == '3.11.*'", true},
      {"sys_platform == 'darwin'", false},
      {"'lin' in sys_platform", true},
      {"os.name not in 'posix java'", false},
      {"extra == 'gpu'", false}};
  std::mt19937 random(31);
  for (int trial = 0; trial < 500; ++trial) {
    auto [marker, holds] = leaves[random() % leaves.size()];
    for (auto depth = random() % 4; depth > 0; --depth) {
      const auto& [first, first_holds] = leaves[random() % leaves.size()];
      const auto& [second, second_holds] = leaves[random() % leaves.size()];
      marker = first + " or " + second + " and (" + marker + ")";
      holds = first_holds || (second_holds && holds);
    }
    EXPECT_EQ(marker_holds(marker, "3.11.7"), holds) << marker;
    EXPECT_THROW(marker_holds(marker.substr(0, marker.size() - 1), "3.11.7"), BadInput) << marker;
  }
}

TEST(PipConfiguration, IsHandedToUv) {
  const StringMap variables = uv_variables_for(pip_options_in(
      ":env:.index-url='file:///variable'\nglobal.index-url='file:///global'\n"
      "install.extra-index-url='\\nfile:///one\\nfile:///two'\nglobal.extra-index-url='file:///"
      "less'\n"
      "global.find-links='/no/such/folder /'\nglobal.cert='/ca.pem'\nglobal.timeout='60.0'\n"));
  EXPECT_EQ(variables, (StringMap{{"UV_DEFAULT_INDEX", "file:///variable"},
                                  {"UV_INDEX", "file:///one file:///two"},
                                  {"UV_FIND_LINKS", "/"},
                                  {"SSL_CERT_FILE", "/ca.pem"},
                                  {"UV_HTTP_TIMEOUT", "60"},
                                  {"UV_INDEX_STRATEGY", "unsafe-best-match"}}));
}

}  // namespace
}  // namespace perfrepro
