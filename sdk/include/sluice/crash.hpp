// Kinds that a crash store serves. Payloads and results are these structs as JSON (json.hpp).
#pragma once

#include <boost/describe/class.hpp>
#include <cstdint>
#include <string>

// Payload: console text, in whole lines. Result: a CrashScan.
#define SLUICE_CRASH_SCAN "crash.scan/1"
// Payload: an Incident. Result: a Crash, once it is on disk.
#define SLUICE_CRASH_FILE "crash.file/1"
// Payload: a saved log. Result: a Crash that is not filed; without a title if there is no report.
#define SLUICE_CRASH_READ "crash.read/1"
// Payload: a CrashCursor. Result: the first Crash that it asks for, whenever that is filed.
#define SLUICE_CRASH_NEXT "crash.next/1"
// Payload: a CrashQuery. Result: an array of StoredCrash, earlier runs included, latest first.
#define SLUICE_CRASH_LIST "crash.list/1"

namespace sluice {

struct CrashScan {
  bool found = false;   // A report that is not ignored starts in this text.
  uint64_t offset = 0;  // Of its first line.
};
BOOST_DESCRIBE_STRUCT(CrashScan, (), (found, offset))

// The end of a machine, as its runner saw it.
struct Incident {
  // "kernel_crash" or "kernel_hang", which are bugs; "agent_death", "lost_transport", "vmm_exit"
  // or "preemption", which are not. A report on the console overrides this. Stacks of blocked
  // tasks (SysRq w) give a kernel_hang its title.
  std::string failure;
  std::string detail;  // What the runner knows beyond that, in a line.
  uint32_t machine = 0;
  std::string console;
  // Recent programs, oldest first, as in syzkaller's logs:
  // "1.5s ago: executing program 0 (id=7):", the text, and an empty line.
  std::string programs;
  std::string last_program;    // The text of the one that was running, if any.
  std::string machine_info;    // The output of exec.info/1, if it got that far.
  std::string expected_title;  // Of a lease: a crash with this title is not filed.
  bool leased = false;         // The machine was replaying something.
};
BOOST_DESCRIBE_STRUCT(Incident, (),
                      (failure, detail, machine, console, programs, last_program, machine_info,
                       expected_title, leased))

struct Crash {
  uint64_t sequence = 0;  // Rises from 1, among those that crash.next/1 can give; otherwise 0.
  std::string failure;
  bool bug = false;  // The kernel's own fault, and not suppressed.
  bool corrupted = false;
  std::string title;
  std::string report;
  std::string last_program;
  uint64_t count = 0;  // Of this title, in this run.
  std::string dir;     // The crash's folder, and this occurrence's log in it.
  std::string log;
};
BOOST_DESCRIBE_STRUCT(Crash, (),
                      (sequence, failure, bug, corrupted, title, report, last_program, count, dir,
                       log))

struct CrashCursor {
  uint64_t after = 0;
  bool not_only_bugs = false;  // Also what is suppressed, and other deaths under a program.
};
BOOST_DESCRIBE_STRUCT(CrashCursor, (), (after, not_only_bugs))

struct CrashQuery {
  std::string id;  // Empty: every crash, without its texts. Otherwise that one, with them.
};
BOOST_DESCRIBE_STRUCT(CrashQuery, (), (id))

struct StoredCrash {
  std::string id;  // The name of its folder.
  std::string title;
  std::string dir;
  uint64_t count = 0;
  int64_t last_seen = 0;  // Seconds since 1970.
  bool has_program = false;
  bool has_c_program = false;
  std::string report;  // Of the latest occurrence. The log may hold any bytes.
  std::string log;
  std::string program;  // The reproducers.
  std::string c_program;
};
BOOST_DESCRIBE_STRUCT(StoredCrash, (),
                      (id, title, dir, count, last_seen, has_program, has_c_program, report, log,
                       program, c_program))

}  // namespace sluice
