// infer's side of the benchmark, on the public API. It takes the job and speaks the protocol that
// job.py describes, as worker.py does for the peers.

#include <malloc.h>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <deque>
#include <exception>
#include <filesystem>
#include <fstream>
#include <future>
#include <iostream>
#include <nlohmann/json.hpp>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "infer/error.hpp"
#include "infer/io.hpp"
#include "infer/net.hpp"

namespace infer::bench {
namespace {

using Clock = std::chrono::steady_clock;
using Json = nlohmann::json;

/// The inputs of one call, in the order of the job's names.
using Feed = std::deque<Blob>;

double MsSince(Clock::time_point start) {
  return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

double StatusMb(const std::string& field) {
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(field + ":")) return std::stod(line.substr(field.size() + 1)) * 1024e-6;
  }
  throw Error("/proc/self/status has no " + field);
}

/// Without the freed memory that malloc holds on to, in which a clone could hide.
double HeldMb() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
  return StatusMb("VmRSS");
}

class Runner {
 public:
  Runner(Net net, const Json& job, const std::vector<Feed>& feeds)
      : net_(std::move(net)), feeds_(feeds) {
    for (const std::string name : job.at("inputs")) inputs_.push_back(net_.blob_by_name(name));
    for (const std::string name : job.at("outputs")) outputs_.push_back(net_.blob_by_name(name));
  }

  const Net& net() const { return net_; }

  /// Makes every call once, writes its outputs, and returns the time of each.
  std::vector<double> FirstPass(const std::filesystem::path& answers, int clone) {
    std::vector<double> ms;
    for (std::size_t call = 0; call < feeds_.size(); ++call) {
      const auto start = Clock::now();
      Call(feeds_[call]);
      ms.push_back(MsSince(start));
      const std::string prefix = std::to_string(clone) + "_" + std::to_string(call) + "_";
      for (std::size_t i = 0; i < outputs_.size(); ++i)
        WriteNpy(answers / (prefix + std::to_string(i) + ".npy"), *outputs_[i]);
    }
    return ms;
  }

  Json Turn(double seconds) {
    std::vector<double> ms;
    const auto begin = Clock::now();
    do {
      const auto start = Clock::now();
      for (const Feed& feed : feeds_) Call(feed);
      ms.push_back(MsSince(start));
    } while (MsSince(begin) < 1e3 * seconds);
    std::ranges::sort(ms);
    return {{"median_ms", std::midpoint(ms[(ms.size() - 1) / 2], ms[ms.size() / 2])},
            {"mean_ms", std::reduce(ms.begin(), ms.end()) / static_cast<double>(ms.size())}};
  }

 private:
  /// An input that is in place already is not copied again: the peers read theirs in place too.
  void Call(const Feed& feed) {
    if (&feed != in_place_) {
      for (std::size_t i = 0; i < inputs_.size(); ++i) {
        inputs_[i]->ReshapeLike(feed[i]);
        std::ranges::copy(feed[i].cpu_span(), inputs_[i]->mutable_cpu_data());
      }
      in_place_ = &feed;
    }
    net_.Forward();
    for (const Blob* output : outputs_) output->cpu_data();
  }

  Net net_;
  const std::vector<Feed>& feeds_;
  const Feed* in_place_ = nullptr;
  std::vector<Blob*> inputs_;
  std::vector<const Blob*> outputs_;
};

std::vector<Feed> ReadFeeds(const Json& calls) {
  std::vector<Feed> feeds(calls.size());
  for (std::size_t call = 0; call < calls.size(); ++call) {
    for (const std::string file : calls[call]) ReadNpy(file, feeds[call].emplace_back());
  }
  return feeds;
}

Net Load(const Json& job, const Feed& first) {
  NetOptions options{.device = Device::Cpu(), .threads = job.at("threads")};
  for (std::size_t i = 0; i < first.size(); ++i)
    options.input_shapes[job.at("inputs").at(i)] = first[i].shape();
  const std::vector<std::string> files = job.at("files");
  if (files.size() > 2) {
    options.precision = Precision::kInt8;
    options.calibration = files[2];
  }
  return {files.at(0), files.at(1), options};
}

Json TurnOfAll(std::deque<Runner>& runners, double seconds) {
  std::vector<std::future<Json>> others;
  for (std::size_t i = 1; i < runners.size(); ++i)
    others.push_back(std::async(std::launch::async, &Runner::Turn, &runners[i], seconds));
  Json turns = Json::array({runners.front().Turn(seconds)});
  for (std::future<Json>& other : others) turns.push_back(other.get());
  return turns;
}

void Serve(const Json& job) {
  const std::string answers = job.at("answers");
  const int clones = job.at("clones");
  const std::vector<Feed> feeds = ReadFeeds(job.at("calls"));
  const double idle_mb = StatusMb("VmRSS");

  const auto start = Clock::now();
  std::deque<Runner> runners;
  runners.emplace_back(Load(job, feeds.at(0)), job, feeds);
  Json ready = {{"load_ms", MsSince(start)}};
  ready["first_ms"] = runners.front().FirstPass(answers, 0);
  ready["peak_mb"] = StatusMb("VmHWM") - idle_mb;
  if (clones > 1) {
    const double alone_mb = HeldMb();
    for (int clone = 1; clone < clones; ++clone)
      runners.emplace_back(runners.front().net().Clone(), job, feeds).FirstPass(answers, clone);
    ready["clone_mb"] = (HeldMb() - alone_mb) / (clones - 1);
  }
  std::cout << ready << '\n' << std::flush;

  for (double seconds = 0; std::cin >> seconds;)
    std::cout << TurnOfAll(runners, seconds) << '\n' << std::flush;
}

}  // namespace
}  // namespace infer::bench

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: bench_driver JOB\nIt is started by tools/bench/run.sh.\n";
    return 2;
  }
  try {
    infer::bench::Serve(nlohmann::json::parse(argv[1]));
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
