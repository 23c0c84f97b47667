#pragma once

#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <functional>
#include <string>
#include <vector>

#include "machine/nvidia_abi.hpp"

/// What the stand-ins for NVIDIA's libraries share. benchmarks/record_gpu.py takes their data.
namespace fake_nvidia {

/// What the real card answered, unless the variable FAKE_NVIDIA_<key> says otherwise.
inline std::string answer(const std::string& key) {
  if (const char* chosen = std::getenv(("FAKE_NVIDIA_" + key).c_str())) return chosen;
  std::ifstream file(FAKE_NVIDIA_CARD "/answers.txt");
  for (std::string line; std::getline(file, line);) {
    if (line.rfind(key + " ", 0) == 0) return line.substr(key.size() + 1);
  }
  return "0";
}

template <class Number>
int answer_number(const std::string& key, Number* value) {
  *value = static_cast<Number>(std::stoull(answer(key)));
  return 0;
}

inline int answer_text(const std::string& key, char* text, std::size_t room) {
  text[answer(key).copy(text, room - 1)] = '\0';
  return 0;
}

/// CUPTI's default clock.
inline std::uint64_t real_time_ns() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

/// The bytes of one activity record of a kernel, copy or fill.
struct Record {
  std::vector<std::uint8_t> bytes;

  perfrepro::nvidia::ActivityRecord& head() {
    return *reinterpret_cast<perfrepro::nvidia::ActivityRecord*>(bytes.data());
  }
};

/// The driver tells it of all work, with times on the default clock.
std::function<void(Record)>& work_listener();

}  // namespace fake_nvidia
