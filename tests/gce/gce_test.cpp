// vm-gce against the stand-in, with real guests and real workloads.
#include <gmock/gmock.h>

#include <random>

#include "tests/backend/driving.hpp"
#include "tests/gce/stand_in.hpp"
#include "tests/module/planted.hpp"

namespace sluice::testing::gce {
namespace {

using ::testing::HasSubstr;
using ::testing::IsEmpty;

class Gce : public ::testing::Test {
 protected:
  // The installed pipeline `name`, with another backend and no other change.
  std::vector<std::string> command(const std::string& name, std::vector<std::string> arguments) {
    json::object pipeline;
    pipeline["include"].emplace_array().emplace_back(name + ".json");
    pipeline["components"].emplace_object()["vm"] =
        cloud_.component(folder_, {{"modules", "${module}"}});
    arguments.insert(arguments.begin(), {"run", folder_.write("gce.json", serialize(pipeline))});
    arguments.insert(arguments.end(), {"--vms", "1", "--workdir", folder_ / "work", "--json"});
    return sluice_command(with_planted(arguments));
  }

  std::string only_instance() { return cloud_->instances.names().at(0); }

  TempDir folder_;
  StandIn cloud_;
};

TEST_F(Gce, ADiskIsUploadedOnceThroughBrokenConnections) {
  std::string disk(9 << 20, '\0');
  std::ranges::generate(disk, std::mt19937(1));
  const auto vm = cloud_.component(folder_, {{"image", nullptr},
                                             {"disk", folder_.write("disk.img", disk).string()},
                                             {"bucket", "test-bucket"},
                                             {"boot_timeout", "1ms"}});
  cloud_->faults = {{"PUT .*", {{503, "", "<html>"}}}, {"PUT .*"}, {"PUT .*"}};
  for (int runs = 0; runs < 2; ++runs) {
    EXPECT_THAT(run(drive(folder_, vm, {""})).out, HasSubstr("no SSH login"));
  }
  EXPECT_EQ(cloud_->images.uploads, 1);
  EXPECT_THAT(cloud_->images.objects, IsEmpty());
  const std::string image =
      text_at(cloud_->instances.inserts.at(1), "/disks/0/initializeParams/sourceImage");
  disk.resize(32 << 20);
  EXPECT_TRUE(cloud_->images.disks.at(image.substr(image.rfind('/') + 1)) == disk);
}

TEST_F(Gce, ACampaignGoesOnThroughFaults) {
  cloud_->instances.guests.emplace();
  cloud_->instances.failing_zones["east-1-a"] = {503, "ZONE_RESOURCE_POOL_EXHAUSTED", "Full"};
  cloud_->faults = {{"GET .*/aggregated/instances", {{429, "rateLimitExceeded", "Slow down"}}},
                    {"POST .*-b/instances", {{403, "rateLimitExceeded", "Slow down"}}},
                    {"POST .*-b/instances"},
                    {"POST .*/wait", {{503, "", "<html>"}}},
                    {"GET .*/serialPort", {{503, "backendError", "Later"}}}};
  Process campaign(command("fuzz", {"--enable", "openat$planted*", "--enable", "close", "--http",
                                    "off", "--executions", "1000", "--verbose"}));
  ASSERT_TRUE(campaign.await_err("machine 0 is serving")) << campaign.err();

  // Joined across the gap, these two would make the first line of a report.
  cloud_->accounts.expire_tokens();
  const std::string first = only_instance();
  cloud_->instances.all[first].serial.print("[   50.000000][    T1] BU");
  ASSERT_TRUE(
      cloud_.await([&](auto& cloud) { return cloud.instances.all[first].serial.is_read(); }));
  const std::string rest = "G: KASAN: use-after-free in nothing+0x1/0x2\n";
  cloud_->instances.all[first].serial.overflow("lost" + rest, rest.size());
  ASSERT_TRUE(
      cloud_.await([&](auto& cloud) { return cloud.instances.all[first].serial.is_read(); }));

  cloud_->instances.preempt(first);
  const Finished ended = campaign.wait();
  EXPECT_EQ(ended.exit_code, 0) << ended;
  EXPECT_THAT(ended.err, HasSubstr("was preempted"));
  EXPECT_EQ(cloud_->instances.inserts.size(), 3);  // The stock-out, the first and its successor.
  EXPECT_THAT(cloud_->faults, IsEmpty());
  EXPECT_EQ(cloud_->operations.repeats, 1);
  EXPECT_EQ(cloud_->accounts.tokens_issued, 2);
  EXPECT_THAT(cloud_->instances.names(), IsEmpty());
}

TEST_F(Gce, PassesTheBackendSuite) {
  cloud_->instances.guests.emplace();
  json::object pipeline;
  pipeline["include"].emplace_array().emplace_back("conformance/backend.json");
  pipeline["components"].emplace_object()["subject"] = cloud_.component(folder_);
  const Finished suite = run_sluice({"run", folder_.write("suite.json", serialize(pipeline))});
  EXPECT_EQ(suite.exit_code, 0) << suite;
  EXPECT_THAT(cloud_->instances.names(), IsEmpty());
}

TEST_F(Gce, CheckTestAndReproNeedNoOtherChange) {
  cloud_->instances.guests.emplace();
  const Finished checked = run(command("check", {"--set", "checker.thorough=false"}));
  EXPECT_EQ(checked.exit_code, 0) << checked;

  const auto program = folder_.write("closing", "close(0xffffffffffffffff) # EBADF\n");
  const Finished tested = run(command("test", {program, "--no-compiled"}));
  EXPECT_THAT(tested.out, HasSubstr(R"("status":"ok")")) << tested;

  const PlantedBug& bug = planted_bug("magic");
  const Finished reproduced = run(command("repro", {bug.program(), "--runs", "1"}));
  EXPECT_EQ(reproduced.exit_code, 1) << reproduced;
  EXPECT_THAT(reproduced.out, HasSubstr(bug.title));
  EXPECT_GT(cloud_->instances.resets, 0);
  EXPECT_EQ(cloud_->instances.inserts.size(), 3);
  EXPECT_THAT(cloud_->instances.names(), IsEmpty());
}

}  // namespace
}  // namespace sluice::testing::gce
