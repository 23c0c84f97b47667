// A step of convolutions, fed by a thread that reads ahead. A read takes READ_MICROSECONDS, and
// IMAGES sets the length of the step. Slow storage shows only once the queue has drained.

#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <mutex>
#include <thread>

#include <perfrepro/repro.hpp>

namespace {

std::int64_t prefetching_setting(const char* variable, std::int64_t otherwise) {
  const char* text = std::getenv(variable);
  return text == nullptr ? otherwise : std::stoll(text);
}

class ReadAhead {
 public:
  explicit ReadAhead(std::chrono::microseconds read_time)
      : reader_([this, read_time] { read_until_stopped(read_time); }) {}
  ReadAhead(const ReadAhead&) = delete;
  ReadAhead& operator=(const ReadAhead&) = delete;

  ~ReadAhead() {
    {
      const std::lock_guard lock(mutex_);
      is_stopped_ = true;
    }
    changed_.notify_all();
    reader_.join();
  }

  void take_batch() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return batches_ > 0; });
    --batches_;
    changed_.notify_all();
  }

 private:
  static constexpr int kQueueLength = 8;

  void read_until_stopped(std::chrono::microseconds read_time) {
    for (bool goes_on = true; goes_on;) {
      std::this_thread::sleep_for(read_time);
      std::unique_lock lock(mutex_);
      ++batches_;
      changed_.notify_all();
      changed_.wait(lock, [this] { return is_stopped_ || batches_ < kQueueLength; });
      goes_on = !is_stopped_;
    }
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  int batches_ = 0;
  bool is_stopped_ = false;
  std::thread reader_;
};

}  // namespace

PERFREPRO_CASE(step, test) {
  const auto input = test.randn({prefetching_setting("IMAGES", 100), 16, 16, 16});
  const auto weight = test.randn({16, 16, 5, 5});
  ReadAhead storage(std::chrono::microseconds(prefetching_setting("READ_MICROSECONDS", 1000)));
  test.measure(
      [&] {
        storage.take_batch();
        return at::conv2d(input, weight);
      },
      [&] { return at::conv2d(input.to(at::kDouble), weight.to(at::kDouble)); });
}
