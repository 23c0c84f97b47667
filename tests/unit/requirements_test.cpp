#include "matrix/install/requirements.hpp"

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

TEST_F(Requiring, NeedsNoPythonForNothingOrForWhatWasReadBefore) {
  EXPECT_TRUE(read_requirements({}, {}, path("no-python")).empty());
  read_requirements({"numpy<2"}, {});
  EXPECT_THAT(read_requirements({"numpy<2"}, {}, path("no-python")).lines, ElementsAre("numpy<2"));
}

}  // namespace
}  // namespace perfrepro
