#include "workloads/declared_subjects.hpp"

#include <fmt/format.h>

#include "support/errors.hpp"

namespace perfrepro {
namespace {

bool is_within_a_file_name(const std::string& operand, std::size_t at) {
  std::error_code absent;
  for (std::size_t end = at; end != std::string::npos;) {
    end = operand.find_first_of("/@", end + 1);
    if (fs::exists(operand.substr(0, end), absent)) return true;
    if (end != std::string::npos && operand[end] == '/') break;
  }
  return false;
}

DeclaredSubject subject_for(const Installation& installation, const Declaration& declared,
                            const std::string& name, const std::string& text) {
  const bool is_path =
      text.front() == '/' || fs::exists(declared.folder / text.substr(0, text.find_first_of("/@")));
  SubjectOperand operand = split_subject(is_path ? (declared.folder / text).string() : text, "");
  if (starts_with(operand.stack, ".")) operand.stack = declared.folder / operand.stack;
  const Workloads found =
      select_workloads(installation, is_path ? std::vector<Declaration>{} : catalogue(installation),
                       {operand.workload}, {});
  if (found.size() != 1 || found[0].declaration.kind() == Declaration::Kind::comparison)
    throw BadInput(operand.workload + " is not one workload");
  DeclaredSubject subject{declared.name + "/" + name, found[0], operand.stack};
  Declaration& own = subject.workload.declaration;
  own.threads = declared.threads;
  own.device = declared.device;
  if (!subject.stack.empty()) return subject;
  for (const auto& package : declared.python_packages) add_once(own.python_packages, package);
  for (const auto& file : declared.requirements) add_once(own.requirements, file);
  return subject;
}

}  // namespace

SubjectOperand split_subject(const std::string& operand, const std::string& default_stack) {
  std::size_t at = operand.find('@');
  while (at != std::string::npos && is_within_a_file_name(operand, at))
    at = operand.find('@', at + 1);
  if (at == std::string::npos) return {operand, default_stack};
  if (at == 0 || at + 1 == operand.size()) {
    throw BadInput(fmt::format("'{}' needs a workload before the @ and a stack after it, as in {}",
                               operand, "model.py/step@torch=2.3.0"));
  }
  return {operand.substr(0, at), operand.substr(at + 1)};
}

std::vector<DeclaredSubject> subjects_of(const Installation& installation,
                                         const Declaration& declared) {
  std::vector<DeclaredSubject> subjects;
  for (const auto& [name, text] : declared.compared) {
    try {
      subjects.push_back(subject_for(installation, declared, name, text));
    } catch (const BadInput& error) {
      throw BadInput(fmt::format("the subject {} of {}: {}", name, declared.name, error.what()));
    }
  }
  return subjects;
}

}  // namespace perfrepro
