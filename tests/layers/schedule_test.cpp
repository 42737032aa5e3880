// All the layers together, under seeded random schedules.
#include <random>

#include "sluice/task.hpp"
#include "tests/layers/bench.hpp"

namespace sluice::testing {
namespace {

constexpr const char* kStack = R"(
  "check": {"type": "bench/tap"}, "a": {"type": "bench/tap"}, "b": {"type": "bench/tap"},
  "queue": {"type": "layers/queue"}, "priority": {"type": "layers/priority"},
  "dedup": {"type": "layers/dedup", "source": "check"},
  "merge": {"type": "layers/merge", "sources": ["a", "b", "priority"], "weights": [5, 1, 2]},
  "order": {"type": "layers/order", "sources": ["queue", "merge"]},
  "defaults": {"type": "layers/defaults", "source": "order"},
  "budget": {"type": "layers/budget", "source": "defaults"},
  "sequence": {"type": "layers/sequence", "first": "dedup", "then": ["budget"]},
  "retry": {"type": "layers/retry", "source": "sequence", "restarts": 3},
  "drain": {"type": "bench/drain", "source": "retry", "executors": ["queue", "priority"]})";

constexpr int kRequestsPerStage = 40;

// Producers and machines that act at random times. A machine asks for work only after finishing
// some or being woken, so a lost wake-up leaves requests unfinished.
class Schedule {
 public:
  Schedule(Bench& bench, uint64_t seed, int machines) : bench_(bench), random_(seed) {
    bench_.on_wake = [this] { woken_.notify(); };
    for (int machine = 0; machine < machines; ++machine) {
      jobs_.spawn(serve(machine));
    }
    jobs_.spawn(produce());
  }

  std::map<std::string, int> answers;  // How often each body ran to success.
  std::map<std::string, int> crashes_run;
  std::map<std::string, int> crashes_seen;

 private:
  size_t below(size_t limit) { return random_() % limit; }
  Future<> pause() { return sleep(bench_.context(), Duration(below(3) == 0 ? 0 : below(1000))); }

  Request make(const std::string& body) {
    Request request = bench_.make(std::to_string(made_++), body);
    bench_.context().on_finish(request, [this, body](Request& done) {
      crashes_seen[body] += done.status() == Status::crashed ? 1 : 0;
      progressed_.notify();
    });
    if (below(2) == 0) {
      request.mark_important();
    }
    return request;
  }

  Task<> produce() {
    for (int i = 0; i < kRequestsPerStage; ++i) {
      co_await pause();
      bench_.tap("check")->submit(make("probe" + std::to_string(below(8))));
    }
    while (bench_.finished.size() < kRequestsPerStage) {
      co_await progressed_.wait();
    }
    bench_.tap("check")->end();
    co_await sleep(bench_.context(), Duration(1));
    const std::vector<Executor*> inlets = {bench_.tap("a"), bench_.tap("b"),
                                           &bench_.context().executor("executors", 0),
                                           &bench_.context().executor("executors", 1)};
    for (int i = 0; i < kRequestsPerStage; ++i) {
      co_await pause();
      inlets[below(inlets.size())]->submit(make("work"));
    }
  }

  Task<> serve(uint32_t machine) {
    for (;;) {
      Request request = bench_.take();
      if (!request) {
        co_await woken_.wait();
        continue;
      }
      co_await pause();
      const auto status = static_cast<Status>(below(3) == 0 ? 0 : 2 + below(4));
      answers[body_of(request)] += status == Status::success ? 1 : 0;
      crashes_run[body_of(request)] += status == Status::crashed ? 1 : 0;
      if (status != Status::cancelled) {
        request.finish(ended_on(machine, status));
      }
    }
  }

  Bench& bench_;
  std::mt19937_64 random_;
  int made_ = 0;
  Event woken_{bench_.context()};
  Event progressed_{bench_.context()};
  Jobs jobs_{bench_.context()};
};

TEST(RandomSchedules, EveryRequestFinishesExactlyOnce) {
  for (uint64_t seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    Bench bench(kStack);
    Schedule schedule(bench, seed, static_cast<int>(seed % 3) + 1);
    bench.run();
    ASSERT_EQ(bench.finished.size(), 2 * kRequestsPerStage);
    for (const auto& [label, statuses] : bench.finished) {
      ASSERT_EQ(statuses.size(), 1) << label;
    }
    EXPECT_EQ(bench.requests_alive(), 0);
    for (const auto& [body, count] : schedule.answers) {
      EXPECT_TRUE(body == "work" || count <= 1) << body << " was answered twice";
      EXPECT_LE(schedule.crashes_seen[body], schedule.crashes_run[body]) << "a crash was shared";
    }
  }
}

TEST(RandomSchedules, StoppingAtAnyMomentFreesEverything) {
  for (uint64_t seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    Bench bench(kStack);
    {
      const Schedule schedule(bench, seed, 2);
      const auto stop =
          bench.context().after(Duration(seed * 500), [&] { bench.context().stop(); });
      bench.run();
    }
    bench.shut_down();
    EXPECT_EQ(bench.requests_alive(), 0);
    for (const auto& [label, statuses] : bench.finished) {
      ASSERT_EQ(statuses.size(), 1) << label;
    }
  }
}

}  // namespace
}  // namespace sluice::testing
