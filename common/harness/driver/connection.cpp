#include "harness/driver/connection.hpp"

#include <fcntl.h>

#include <nlohmann/json.hpp>

#include "support/process.hpp"

namespace perfrepro {
namespace {

/// Moves one of our descriptors to where a workload will not read or write it by accident.
int out_of_reach(int number) {
  constexpr int kLowest = 100;
  const int moved = fcntl(number, F_DUPFD_CLOEXEC, kLowest);
  const Descriptor nothing(open("/dev/null", O_RDWR));
  dup2(nothing.get(), number);
  return moved;
}

struct Connection {
  std::FILE* requests = fdopen(out_of_reach(STDIN_FILENO), "r");
  Descriptor events{out_of_reach(kEventDescriptor)};
};

const Connection& connection() {
  static const Connection instance;
  return instance;
}

}  // namespace

void emit(const char* event) { emit(event, Json::object()); }

void emit(const char* event, Json fields) {
  fields["event"] = event;
  if (!connection().events.write_all(json_line(fields) + '\n')) leave(EXIT_FAILURE);
}

JsonNode read_request() {
  std::string line;
  for (int letter = 0; (letter = std::fgetc(connection().requests)) != '\n';) {
    if (letter == EOF) leave(EXIT_SUCCESS);  // started ahead, and not needed
    line += static_cast<char>(letter);
  }
  return JsonNode::parse(line, "request");
}

void leave(int status) {
  std::fflush(nullptr);
  std::_Exit(status);
}

void give_up(const std::string& cause) {
  emit("failed", {{"reason", cause}});
  leave(EXIT_FAILURE);
}

void begin_stage(const std::string& case_name, const char* stage) {
  emit("begin", {{"case", case_name}, {"stage", stage}});
}

}  // namespace perfrepro
