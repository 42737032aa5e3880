// The files of a crash's folder that several plugins read or write. The names are syzkaller's.
#pragma once

namespace sluice::crash_folder {

inline constexpr const char* kTitle = "description";
inline constexpr const char* kLog = "log";  // Followed by a number, from 0.
inline constexpr const char* kProgram = "repro.prog";
inline constexpr const char* kCProgram = "repro.cprog";

}  // namespace sluice::crash_folder
