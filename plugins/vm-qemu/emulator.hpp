// One QEMU process, with its console and monitor.
#pragma once

#include "plugins/vm-qemu/arguments.hpp"
#include "plugins/vm-qemu/monitor.hpp"

namespace sluice::qemu {

class Emulator {
 public:
  // Starts QEMU with the guest paused. Throws BootError.
  Emulator(const Settings& settings, const Boot& boot, const Arguments& arguments,
           std::vector<int> inherited);

  Monitor& monitor() { return monitor_; }
  // A descriptor of the UART's socket.
  Descriptor console() const;

  Condition fate();
  bool diagnose();

 private:
  // QEMU's ends of the sockets, which the constructor closes so that they end when QEMU does.
  struct Ends {
    Channel console;
    Channel monitor;
    Channel errors;
  };
  Emulator(const Settings& settings, const Boot& boot, const Arguments& arguments,
           std::vector<int> inherited, Ends ends);
  static Command command(const Settings& settings, uint32_t slot, const Arguments& arguments,
                         std::vector<int> inherited, const Ends& ends);
  Condition ending(int status);

  Cancellation cancellation_;
  bool has_sysrq_;
  bool interrupted_ = false;
  Child process_;
  Descriptor console_;
  Descriptor errors_;
  std::string complaints_;
  Monitor monitor_;
};

}  // namespace sluice::qemu
