// Running a backend under the test plugin vm-driver (driver.cpp).
#pragma once

#include <boost/json/object.hpp>

#include "tests/support/places.hpp"
#include "tests/support/process.hpp"

namespace sluice::testing {

// Writes a pipeline in which `vm` boots once for each script, with guest_program.c and these
// arguments. Returns the command that runs it, with its cache inside `folder`.
std::vector<std::string> drive(const TempDir& folder, const boost::json::object& vm,
                               const std::vector<std::string>& scripts,
                               const std::vector<std::string>& arguments = {"hello"});

// Runs make-system.
void make_system(const TempDir& folder);

// The processes that `parent` has started, and whether one of them ends within some seconds.
std::vector<pid_t> children_of(pid_t parent);
bool ends_soon(pid_t process);

}  // namespace sluice::testing
