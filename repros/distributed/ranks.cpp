#include "ranks.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <perfrepro/c10d.hpp>
#include <thread>

namespace {

constexpr std::chrono::seconds kPatience(120);
/// Set for the ranks that rank 0 starts: the file in which they meet.
constexpr const char* kMeetingFile = "PERFREPRO_RANKS_MEET_IN";

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

int number_variable(const char* name, int otherwise) {
  const std::string text = variable(name);
  if (text.empty()) return otherwise;
  if (text.size() > 6 || text.find_first_not_of("0123456789") != std::string::npos) {
    throw std::invalid_argument(c10::str(name, " is '", text, "', not a whole number"));
  }
  return std::stoi(text);
}

/// How many ranks a launcher started. The step's count is srun's own; SLURM_NTASKS is also set in a
/// batch script, which is one process.
int launched_ranks() {
  const int of_srun = number_variable("SLURM_STEP_NUM_TASKS", 0);
  return number_variable("WORLD_SIZE", of_srun > 1 ? of_srun : 0);
}

/// One further rank on this machine, which ends with this object.
class Peer {
 public:
  Peer(std::vector<std::string> arguments, std::vector<std::string> environment, int rank) {
    for (char** entry = environ; *entry != nullptr; ++entry) environment.emplace_back(*entry);
    const auto pointers = [](std::vector<std::string>& words) {
      std::vector<char*> list(words.size() + 1, nullptr);
      std::transform(words.begin(), words.end(), list.begin(),
                     [](auto& word) { return word.data(); });
      return list;
    };
    const auto argv = pointers(arguments);
    const auto envp = pointers(environment);
    pid_ = fork();
    if (pid_ < 0) throw std::runtime_error("cannot start another rank");
    if (pid_ == 0) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      dup2(STDERR_FILENO, STDOUT_FILENO);  // standard output may be a benchmark's JSON
      execve(argv[0], argv.data(), envp.data());
      _exit(127);
    }
    // A collective may wait for minutes on a rank that is gone, and cannot be broken off.
    watcher_ = std::thread([this, rank] {
      siginfo_t end{};
      waitid(P_PID, pid_, &end, WEXITED | WNOWAIT);
      if (dismissed_) return;
      std::fprintf(stderr, "rank %d died with %s %d\n", rank,
                   end.si_code == CLD_EXITED ? "exit status" : "signal", end.si_status);
      std::_Exit(EXIT_FAILURE);
    });
  }

  ~Peer() {
    dismiss();
    kill(pid_, SIGKILL);
    watcher_.join();
    waitpid(pid_, nullptr, 0);
  }

  void dismiss() { dismissed_ = true; }

 private:
  pid_t pid_ = -1;
  std::atomic<bool> dismissed_ = false;
  std::thread watcher_;
};

c10::intrusive_ptr<c10d::Store> launchers_store(int rank, int size) {
  std::string address = variable("MASTER_ADDR");
  if (address.empty() && number_variable("SLURM_STEP_NUM_NODES", 1) > 1) {
    throw std::invalid_argument("ranks on several nodes need MASTER_ADDR, the node of rank 0");
  }
  c10d::TCPStoreOptions options;
  options.port = static_cast<std::uint16_t>(number_variable("MASTER_PORT", 29500));
  options.isServer = rank == 0 && variable("TORCHELASTIC_USE_AGENT_STORE") != "True";
  options.numWorkers = size;
  options.timeout = kPatience;
  const auto store =
      c10::make_intrusive<c10d::TCPStore>(address.empty() ? "127.0.0.1" : address, options);
  return c10::make_intrusive<c10d::PrefixStore>("perfrepro", store);
}

}  // namespace

struct Ranks::Group {
  explicit Group(perfrepro::Test& test) : order(at::zeros({1}, test.options().dtype(at::kInt))) {
    const int size = count(test.on_gpu());
    std::string file = variable(kMeetingFile);
    if (launched_ranks() == 0) {
      own_file = (std::filesystem::temp_directory_path() / "perfrepro-ranks-XXXXXX").string();
      close(mkstemp(own_file.data()));
      file = own_file;
      start_peers(test, size);
    }
    c10::intrusive_ptr<c10d::Store> store;
    if (file.empty()) {
      store = launchers_store(own_rank(), size);
    } else {
      store = c10::make_intrusive<c10d::FileStore>(file, size);
    }
    backend = perfrepro::join_ranks(store, own_rank(), size, test.on_gpu(),
                                    /*on_loopback=*/!file.empty(), kPatience);
  }

  ~Group() {
    for (const auto& peer : peers) peer->dismiss();
    try {
      if (own_rank() == 0 && std::uncaught_exceptions() == 0) exchange(0);
    } catch (const std::exception& error) {
      std::fprintf(stderr, "the other ranks could not be told to stop: %s\n", error.what());
    }
    // First, because NCCL's monitor polls the store, and waits minutes for a file that is missing.
    backend.reset();
    if (!own_file.empty()) unlink(own_file.c_str());
  }

  void start_peers(perfrepro::Test& test, int size) {
    const int first_gpu = test.on_gpu() ? test.options().device().index() : -1;
    if (test.on_gpu() && first_gpu + size > static_cast<int>(at::getNumGPUs())) {
      perfrepro::Test::skip(
          c10::str(size, " ranks need a GPU each, and there are ", at::getNumGPUs() - first_gpu));
    }
    for (int rank = 1; rank < size; ++rank) {
      auto arguments = test.command_for_another_process();
      if (test.on_gpu()) arguments.push_back(c10::str("--device=cuda:", first_gpu + rank));
      peers.push_back(
          std::make_unique<Peer>(arguments,
                                 std::vector{c10::str("RANK=", rank), c10::str("WORLD_SIZE=", size),
                                             c10::str(kMeetingFile, "=", own_file)},
                                 rank));
    }
  }

  int exchange(int given) const {
    perfrepro::Tensors tensors = {order.fill_(given)};
    backend->broadcast(tensors)->wait();
    return order.item<int>();
  }

  at::Tensor order;
  std::string own_file;
  std::vector<std::unique_ptr<Peer>> peers;
  c10::intrusive_ptr<c10d::Backend> backend;
};

int Ranks::count(bool on_gpu) {
  const int ranks =
      launched_ranks() > 0 ? launched_ranks() : number_variable("PERFREPRO_RANKS", on_gpu ? 1 : 2);
  if (ranks < 1) throw std::invalid_argument("PERFREPRO_RANKS must be 1 or more");
  return ranks;
}

int Ranks::own_rank() {
  return launched_ranks() > 0 ? number_variable("RANK", number_variable("SLURM_PROCID", 0)) : 0;
}

Ranks::Ranks(perfrepro::Test& test) {
  if (launched_ranks() == 0) {
    group_ = std::make_shared<Group>(test);
    return;
  }
  // A launcher's ranks cannot be started again, so they serve every case of this process.
  static const auto launched = std::make_shared<Group>(test);
  group_ = launched;
}

Ranks::~Ranks() = default;

void Ranks::sum(const at::Tensor& tensor) const {
  perfrepro::Tensors tensors = {tensor};
  group_->backend->allreduce(tensors)->wait();
}

void Ranks::broadcast(const at::Tensor& tensor) const {
  perfrepro::Tensors tensors = {tensor};
  group_->backend->broadcast(tensors)->wait();
}

void Ranks::give_order(int order) const { group_->exchange(order); }

int Ranks::await_order() const { return group_->exchange(0); }
