#include "matrix/environment_file.hpp"

#include "matrix/install/package_index.hpp"
#include "matrix/matrix_file.hpp"
#include "tests/helpers.hpp"

namespace perfrepro {
namespace {

class StackFiles : public InScratchFolder {
 protected:
  EnvironmentFile read(const std::string& name, const std::string& text) {
    return read_environment_file(write(name, text));
  }
  std::string complaint(const std::string& name, const std::string& text) {
    return complaint_of([&] { static_cast<void>(Matrix().parse(write(name, text))); });
  }
};

TEST_F(StackFiles, AFreezeNamesItsTorchAndKeysWinOverIt) {
  const std::string text =
      "six==1.16.0\r\ntorch==2.1.2+cu118\r\ntorch==2.0.0 ; os_name == 'nt'\r\ntriton==2.1.0\r\n";
  const EnvironmentFile file = read("freeze.txt", text);
  EXPECT_EQ(file.torch + " " + file.cuda, "2.1.2 11.8");
  EXPECT_THAT(file.packages.lines, ElementsAre("six==1.16.0"));
  const StackSpec spec =
      Matrix().parse(path("freeze.txt").string() + ",torch=2.3.0,pkg.Six=1.15.0");
  EXPECT_EQ(spec.origin, StackSpec::Origin::release);
  EXPECT_EQ(spec.keys, (StringMap{{"pkg.six", "1.15.0"}, {"torch", "2.3.0"}}));
  EXPECT_EQ(Matrix().parse(write("loose.txt", "torch>=2\n")).origin, StackSpec::Origin::current);
  EXPECT_THAT(read("loose.txt", "torch>=2\n").packages.lines, ElementsAre("torch>=2"));
}

TEST_F(StackFiles, AnEnvironmentYmlKeepsCondaAndPipApart) {
  const EnvironmentFile file =
      read("env.yml",
           "dependencies:\n- python=3.10.4=h12_0\n- pytorch::pytorch 2.1.*\n"
           "- pytorch-cuda=12.1\n- zlib=1.2=h5e_0\n- 'scipy=1.11.1=py310h_0'\n"
           "- torchvision\n- pip: [six==1.16.0]  # ours\n");
  EXPECT_EQ(join({file.torch, file.cuda, file.python}, " "), "2.1 12.1 3.10");
  EXPECT_THAT(file.packages.conda, ElementsAre("scipy=1.11.1"));
  EXPECT_THAT(file.packages.companions, ElementsAre("torchvision"));
  EXPECT_THAT(file.packages.lines, ElementsAre("six==1.16.0"));
  EXPECT_EQ(file.packages.places.at("six==1.16.0"), "env.yml:8");
}

TEST_F(StackFiles, CollectEnvMayBeQuoted) {
  const EnvironmentFile file =
      read("report.md",
           "```\n> PyTorch version: 2.2.2+cpu\n> CUDA used to build PyTorch: None\n"
           "> Python version: 3.9.1 (main) [GCC 9]\n> [pip3] six==1.16.0\n"
           "> [pip3] torch==2.2.2+cpu\n> [conda] mkl 2023.1 h0\n```\n");
  EXPECT_EQ(join({file.torch, file.cuda, file.python}, " "), "2.2.2 none 3.9");
  EXPECT_THAT(file.packages.lines, ElementsAre("six==1.16.0"));
}

TEST_F(StackFiles, CollectEnvMayComeFromAWebPageOrATerminal) {
  const EnvironmentFile file = read("report.txt",
                                    "PyTorch version: 2.2.2\nCUDA used\u00a0to build PyTorch: "
                                    "12.1\n\x1b[32mPython version: 3.9.1\x1b[0m\n");
  EXPECT_EQ(join({file.torch, file.cuda, file.python}, " "), "2.2.2 12.1 3.9");
}

TEST_F(StackFiles, PipListAndCondaListMayBePasted) {
  const EnvironmentFile pip =
      read("a.txt",
           "$ pip list\nPackage Version     Editable project location\n------- ----------- "
           "---\nmine    0.1  /home/ada/mine\n"
           "six     1.16.0\ntorch   2.1.2+cu118\n\n[notice] A new release of pip is available\n");
  EXPECT_EQ(pip.torch + " " + pip.cuda, "2.1.2 11.8");
  EXPECT_THAT(pip.packages.lines, ElementsAre("six==1.16.0"));
  EXPECT_EQ(pip.packages.places.at("six==1.16.0"), "a.txt:5");
  const EnvironmentFile conda = read("b.txt",
                                     "# packages in environment at /opt/env:\n#\n# Name   Version  "
                                     "Build  Channel\npython 3.10.4 h12_0\n"
                                     "pytorch 2.1.2 cpu_mkl_py310h_0 conda-forge\nscipy 1.11.1 "
                                     "py310h_0 conda-forge\nsix 1.16.0 pypi_0 pypi\n");
  EXPECT_EQ(join({conda.torch, conda.cuda, conda.python}, " "), "2.1.2 none 3.10");
  EXPECT_THAT(conda.packages.conda, ElementsAre("scipy=1.11.1"));
  EXPECT_THAT(conda.packages.lines, ElementsAre("six==1.16.0"));
  EXPECT_THAT(complaint("c.txt", "Package Version\nsix 1.0\nnumpy\n"),
              HasSubstr("c.txt:3: 'numpy' is not a package"));
}

TEST_F(StackFiles, APyprojectGivesItsDependencies) {
  const EnvironmentFile file = read("pyproject.toml",
                                    "[project]\nrequires-python = '>=3.9'\ndependencies = [\n  "
                                    "'torch==2.3.0',\n  'six>=1',\n]\n");
  EXPECT_EQ(file.torch, "2.3.0");
  EXPECT_THAT(file.packages.lines, ElementsAre("six>=1", "python>=3.9"));
  EXPECT_EQ(file.packages.places.at("six>=1"), "pyproject.toml:5");
  EXPECT_THAT(complaint("poetry.toml", "[tool.poetry]\nname = 'a'\n"),
              HasSubstr("give its lock file"));
}

TEST_F(StackFiles, NameTheLineAtFault) {
  EXPECT_THAT(complaint("a.txt", "six\ntorch @ file:///build/work\n"),
              HasSubstr("a.txt:2: 'torch @"));
  EXPECT_THAT(complaint("b.txt", "six\nnumpy=1.26.4=py311\n"), HasSubstr("b.txt:2: pip does not"));
  EXPECT_THAT(complaint("c.txt", "# nothing\n"), HasSubstr("lists no package"));
  EXPECT_THAT(complaint("d.yml", "dependencies:\n\t- six\n"),
              HasSubstr("d.yml:2: this is not YAML"));
  EXPECT_THAT(complaint("e.yml", "dependencies:\n- --prefix=/x\n"),
              HasSubstr("e.yml:2: '--prefix"));
  EXPECT_THAT(complaint("f.txt", "PyTorch version: 2.1.0a0+git12\n"),
              HasSubstr("f.txt:1: '2.1.0a0"));
  EXPECT_THAT(complaint("g.txt", "PyTorch version: 2.1.0\nPyTorch version: 2.2.0\n"),
              HasSubstr("paste one report"));
}

TEST(PythonKeys, AreCheckedAndGivenTheirUsualSpelling) {
  EXPECT_EQ(join_stack(split_stack("pkg.Scikit_Learn==1.5.0,pkg.torch=2.3.0,git=origin/main")),
            "torch=2.3.0,git=origin/main,pkg.scikit-learn=1.5.0");
  EXPECT_EQ(split_stack("/a,b/venv,git=origin/main").head, "/a,b/venv");
  EXPECT_EQ(Matrix().parse("python=3.11").origin, StackSpec::Origin::current);
  for (const auto& [text, cause] : StringMap{{"python=3.11.8", "such as 3.11"},
                                             {"python=2.7", "from 3.6 on"},
                                             {"pkg.numpy=<2", "--with takes a range"},
                                             {"pkg.a_b=1,pkg.A-B=2", "pkg.a-b twice"},
                                             {"git=--force", "a branch, a tag or a commit"}}) {
    EXPECT_THAT(complaint_of([stack = text] { split_stack(stack); }), HasSubstr(cause));
  }
}

TEST(PythonKeys, ChooseABuildThatIsInstalledApart) {
  const Packages builds = read_conda_torch(JsonNode::parse(R"({"result": {"pkgs": [
      {"version": "2.6.0", "build": "cpu_mkl_py313_h0"}, {"version": "2.5.1", "build": "cpu_mkl_py39_h0"}]}})",
                                                           "test"),
                                           "3.9");
  ASSERT_EQ(builds.size(), 1U);
  EXPECT_EQ(builds[0].id(), "torch-2.5.1-cpu-conda-py3.9");
  EXPECT_EQ(builds[0].requirement, "pytorch=2.5.1=cpu_mkl_py39*");
}

}  // namespace
}  // namespace perfrepro
