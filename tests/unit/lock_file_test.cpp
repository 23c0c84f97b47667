#include "matrix/lock_file.hpp"

#include "matrix/project_needs.hpp"
#include "tests/helpers.hpp"

namespace perfrepro {
namespace {

class Locks : public InScratchFolder {
 protected:
  LockedPackages read(const std::string& text, const std::string& python = "3.11.7") {
    const fs::path file = write("any name", text);
    EXPECT_TRUE(is_lock_file(file));
    return read_lock(file, "/project", python);
  }
};

TEST_F(Locks, OfPep751HaveTheirDefaultGroups) {
  EXPECT_THAT(read(R"(default-groups = ["default"]
[[packages]]
name = "kept"
version = "1"
marker = "'default' in dependency_groups"
[[packages]]
name = "of-another-group"
version = "1"
marker = "'def' in dependency_groups or 'default' not in dependency_groups"
)")
                  .lines,
              ElementsAre("kept==1"));
}

TEST_F(Locks, OfUvFollowMarkersExtrasAndTheDefaultGroup) {
  const std::string text = R"(version = 1
requires-python = ">=3.10"
[[package]]
name = "demo"
version = "0.1"
source = { editable = "." }
dependencies = [
  { name = "numpy", version = "2.2.6", source = { registry = "file:///index" }, marker = "python_full_version < '3.11'" },
  { name = "numpy", version = "2.3.5", source = { registry = "file:///index" }, marker = "python_full_version >= '3.11'" },
  { name = "tool", extra = ["fast"] },
]
optional-dependencies = { docs = [{ name = "unlisted" }] }
dev-dependencies = { dev = [{ name = "colorama", marker = "sys_platform == 'win32'" }, { name = "check" }], lint = [{ name = "unlisted" }] }
[[package]]
name = "numpy"
version = "2.2.6"
source = { registry = "file:///index" }
[[package]]
name = "numpy"
version = "2.3.5"
source = { registry = "file:///index" }
wheels = [{ url = "a", hash = "sha256:aa" }, { url = "b", hash = "sha256:bb" }]
[[package]]
name = "tool"
version = "1"
source = { git = "file:///tool?subdirectory=a%2Fb&rev=main#abc" }
optional-dependencies = { fast = [{ name = "kernel" }] }
[[package]]
name = "kernel"
version = "3"
source = { path = "wheels/kernel-3-py3-none-any.whl" }
[[package]]
name = "check"
version = "4"
source = { registry = "file:///index" }
)";
  const LockedPackages locked = read(text);
  EXPECT_THAT(locked.lines, testing::UnorderedElementsAre(
                                "numpy==2.3.5 --hash=sha256:aa --hash=sha256:bb", "check==4",
                                "tool @ git+file:///tool@abc#subdirectory=a/b",
                                "kernel @ /project/wheels/kernel-3-py3-none-any.whl"));
  write("pyproject.toml", "[tool.uv]\ndefault-groups = []\n");
  EXPECT_THAT(read_lock(path("any name"), path(""), "3.11.7").lines, Not(Contains("check==4")));
  EXPECT_THAT(locked.indexes, ElementsAre("file:///index"));
  EXPECT_EQ(locked.projects.at(0).folder, "/project/");
  EXPECT_EQ(pythons_of_lock(path("any name")), ">=3.10");
  EXPECT_THAT(read("\xEF\xBB\xBF" + replace_all(text, "\n", "\r\n"), "3.10.2").lines,
              Contains("numpy==2.2.6"));
  EXPECT_THAT(
      complaint_of([&] { read(replace_all(text, "name = \"check\"\n", "name = \"other\"\n")); }),
      HasSubstr("it requires check, and does not list it"));
  EXPECT_THAT(complaint_of([&] { read("version = 1\n<<<<<<< HEAD\n" + text); }),
              HasSubstr("any name:2: this is not TOML"));
}

TEST_F(Locks, OfPoetryFollowTheMarkersOfPackagesOrElseOfEdges) {
  const auto package = [](const std::string& name, const std::string& more) {
    return "[[package]]\nname = \"" + name + "\"\nversion = \"1\"\n" + more + "\n";
  };
  const std::string end = "[metadata]\npython-versions = \"^3.9\"\n";
  EXPECT_THAT(
      read(package("a", "groups = ['main']\nfiles = [{ file = 'a', hash = 'sha256:aa' }]") +
           package("b", "groups = ['main', 'dev']\nmarkers = { main = \"os_name == 'nt'\" }") +
           package("c", "groups = ['main']\nmarkers = \"os_name == 'nt'\"") +
           package("d", "groups = ['main']\noptional = true") + end)
          .lines,
      ElementsAre("a==1 --hash=sha256:aa", "b==1"));
  EXPECT_THAT(
      read(package(
               "a",
               "dependencies = { B = '*', c = { version = '*', markers = \"os_name == 'nt'\" } }") +
           package("b", "") + package("c", "dependencies = { d = '*' }") + package("d", "") + end)
          .lines,
      ElementsAre("a==1", "b==1"));
  EXPECT_EQ(pythons_of_lock(path("any name")), ">=3.9");
}

TEST_F(Locks, OfPep751FollowTheirMarkers) {
  EXPECT_THAT(read("[[packages]]\nname = 'a'\nversion = '1'\nwheels = [{ upload-time = "
                   "2023-08-10T11:39:00Z, hashes = { sha256 = 'aa' } }]\n"
                   "[[packages]]\nname = 'b'\nversion = '1'\nmarker = \"'docs' in extras\"\n")
                  .lines,
              ElementsAre("a==1 --hash=sha256:aa"));
}

TEST_F(Locks, OfPixiGiveTheFilesOfThisPlatformFromCondaForgeAlone) {
  std::string text = "version: 6\nenvironments:\n  default:\n    packages:\n";
  for (const char* platform : {"linux-64", "linux-aarch64"})
    text +=
        std::string("      ") + platform +
        ":\n      - conda: file:///conda-forge/noarch/a-1-0.conda\n      - pypi: file:///b.whl\n";
  text += "      osx-64:\n      - conda: file:///conda-forge/osx-64/c-1-0.conda\npackages:\n";
  EXPECT_THAT(read(text).conda, ElementsAre("a=1=0"));
  EXPECT_THAT(read(text).lines, ElementsAre("file:///b.whl"));
  EXPECT_THAT(complaint_of([&] { read(replace_all(text, "conda-forge", "other")); }),
              HasSubstr("a-1-0.conda is not from conda-forge"));
}

TEST_F(Locks, AScriptNamesItsNeedsInItsHeader) {
  const ProjectNeeds needs = needs_of_script(
      write("a.py",
            "#!/bin/python\r\n# /// script\r\n# requires-python = '>= 3.9'\r\n#\r\n"
            "# dependencies = [\r\n#   'numpy<2',\r\n# ]\r\n# ///\r\nimport numpy\r\n"));
  EXPECT_THAT(needs.packages, ElementsAre("numpy<2"));
  EXPECT_EQ(needs.python, ">=3.9");
  EXPECT_THAT(needs_of_script(write("b.py", "# /// script\nx = 1\n# ///\n")).packages, IsEmpty());
  EXPECT_THAT(complaint_of([&] {
                needs_of_script(write("c.py", "\n# /// script\n# dependencies = numpy\n# ///\n"));
              }),
              HasSubstr("c.py:3: this is not TOML"));
}

}  // namespace
}  // namespace perfrepro
