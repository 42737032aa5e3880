#include "input.hpp"

#include <elf.h>

#include "sluice/crash_folder.hpp"
#include "sluice/csource/csource.hpp"
#include "sluice/file.hpp"
#include "sluice/prog/load.hpp"

namespace sluice::crush {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxInputSize = 64 << 20;
constexpr size_t kRejectionsShown = 5;

fs::path file_meant_by(const fs::path& path) {
  for (const fs::path& file : {path / crash_folder::kProgram, path / crash_folder::kCProgram,
                               (path / crash_folder::kLog).concat("0")}) {
    if (fs::exists(file)) {
      return file;
    }
  }
  return path;
}

template <class T>
T elf_part(std::string_view file, uint64_t offset) {
  T part{};
  file.substr(std::min<uint64_t>(offset, file.size()))
      .copy(reinterpret_cast<char*>(&part), sizeof(T));
  return part;
}

// One that cannot start in the guest would look like a bug that is fixed.
void require_static(std::string_view file, const std::string& path) {
  const auto header = elf_part<Elf64_Ehdr>(file, 0);
  if (header.e_machine != EM_X86_64 || header.e_phnum == 0) {
    throw UsageError(path + ": it is not an x86-64 executable; give its C source instead");
  }
  for (size_t index = 0; index < header.e_phnum; ++index) {
    if (elf_part<Elf64_Phdr>(file, header.e_phoff + index * sizeof(Elf64_Phdr)).p_type ==
        PT_INTERP) {
      throw UsageError(path +
                       ": it needs shared libraries, which guests lack; link it with -static");
    }
  }
}

std::string compiled(const std::string& path) {
  const std::string source = read_text_file(path, kMaxInputSize);
  try {
    return csource::compile(source);
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("{}: {}", path, error.what()));
  }
}

// The agent runs a program in one process, so only its C can race against copies of itself.
void compile_for_procs(Context& context, Input& input) {
  if (input.programs.size() == 1 && input.options && input.options->procs > 1) {
    try {
      input.executable = csource::compile(csource::to_c(*input.programs.front(), *input.options));
    } catch (const UsageError& error) {
      context.warn("{}: it runs in one process only: {}", input.path, error.what());
    }
  }
}

void read_programs(Context& context, const prog::Target& target, std::string_view text,
                   Input& input) {
  prog::LoadedPrograms loaded = prog::load_programs(target, input.path);
  if (loaded.programs.empty()) {
    throw UsageError(loaded.rejected.empty()
                         ? input.path +
                               ": it holds no program that the descriptions know; check "
                               "the file and --descriptions"
                         : loaded.rejected.front().reason);
  }
  for (size_t index = 0; index < std::min(loaded.rejected.size(), kRejectionsShown); ++index) {
    context.warn("left out, with {} in all: {}", loaded.rejected.size(),
                 loaded.rejected[index].reason);
  }
  input.options = csource::read_options(text, input.path, &loaded.programs.front().program);
  for (prog::LoadedProgram& each : loaded.programs) {
    input.programs.push_back(std::make_shared<prog::Program>(std::move(each.program)));
  }
}

}  // namespace

Input read_input(Context& context, const prog::Target& target, const std::string& path) {
  const fs::path file = file_meant_by(path);
  Input input{.path = file};
  if (file.extension() == ".c" || file.extension() == ".cprog") {
    input.executable = compiled(input.path);
    return input;
  }
  std::string content = fs::is_directory(file) ? "" : read_file(file, kMaxInputSize);
  if (content.starts_with(ELFMAG)) {
    require_static(content, input.path);
    input.executable = std::move(content);
  } else {
    read_programs(context, target, content, input);
    compile_for_procs(context, input);
  }
  return input;
}

}  // namespace sluice::crush
