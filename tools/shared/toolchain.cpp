#include <algorithm>
#include <cstdlib>
#include <utility>

#include <cuda_runtime_api.h>
#include <unistd.h>

#include <gpubench/app/detail/open_device.hpp>
#include <gpubench/cuda/detail/handle.hpp>
#include <gpubench/suite/detail/axis_choice.hpp>

#include "shared/process.hpp"
#include "shared/toolchain.hpp"

namespace gpubench::detail::tools::tuning {
namespace {

namespace fs = std::filesystem;

std::string variable(const char* name, const std::string& otherwise = {}) {
  const char* const value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : otherwise;
}

fs::path folder_holding(const std::string& file, const std::vector<fs::path>& folders,
                        const std::string& advice) {
  for (const fs::path& folder : folders) {
    std::error_code unreadable;
    if (exists(folder / file, unreadable)) return canonical(folder);
  }
  throw usage_error("cannot find " + file + "; " + advice);
}

fs::path own_folder() { return fs::read_symlink("/proc/self/exe").parent_path(); }

/// In an install, or else in the checkout that the build folder came from.
fs::path header_folder() {
  const fs::path checkout = variable("GPUBENCH_SOURCE_DIR", own_folder() / GPUBENCH_CHECKOUT);
  return folder_holding("gpubench/suite/detail/variants.hpp",
                        {own_folder() / "../include", checkout / "include"},
                        "set GPUBENCH_SOURCE_DIR to the checkout that this command was built from");
}

fs::path library_folder() {
  return folder_holding("libgpubench_main.a",
                        {own_folder() / "../lib/gpubench", own_folder() / "src"},
                        "it belongs in ../lib/gpubench or src, seen from this command");
}

fs::path find_nvcc() {
  if (const fs::path named = variable("CUDACXX"); named.has_parent_path()) return named;
  const std::string folders =
      variable("PATH") + ":" + variable("CUDA_PATH", "/usr/local/cuda") + "/bin";
  for (const fs::path folder : split(folders, ':')) {
    if (::access((folder / "nvcc").c_str(), X_OK) == 0) return folder / "nvcc";
  }
  return "nvcc";
}

void append(command& to, const command& words) { to.insert(to.end(), words.begin(), words.end()); }

}  // namespace

toolchain::toolchain(bool cuda, const std::string& compiler, const std::string& architecture,
                     std::vector<std::string> user_flags)
    : cuda_(cuda), user_flags_(std::move(user_flags)) {
  const fs::path nvcc = find_nvcc();
  common_ = {!compiler.empty() ? compiler : cuda ? nvcc.native() : variable("CXX", "c++")};
  version_ = run_process({common_[0], "--version"}).out;

  // Without warnings, whatever a failed build prints is about its errors.
  compiling_ = {"-w", "-DNDEBUG", "-I" + header_folder().native()};
  if (!user_gave({"-std", "--std"})) compiling_.emplace_back("-std=c++20");
  // A .cu file's host code is not what is timed, but at -O0 verifying can outlast the compiler.
  if (!user_gave({"-O", "--optimize"})) compiling_.emplace_back(cuda ? "-O1" : "-O3");

  const fs::path libraries = library_folder();
  libraries_ = {libraries / "libgpubench_main.a", libraries / "libgpubench_app.a"};
  for (const fs::path& folder : {header_folder(), libraries}) {
    check_path(folder, "move gpubench to another folder");
  }
  if (cuda) {
    compiling_.emplace_back("--extended-lambda");
    if (!architecture.empty() &&
        !user_gave({"-arch", "--gpu-arch", "-gencode", "--generate-code"})) {
      common_.push_back("-gencode=arch=compute_" + architecture.substr(3) +
                        ",code=" + architecture);
    }
    if (!user_gave({"-rdc", "--relocatable", "-dlto", "--dlink-time-opt"})) {
      libraries_.emplace_back("--no-device-link");
    }
  } else {
    // gpubench::main calls the CUDA runtime even where no benchmark does.
    std::error_code absent;
    const fs::path toolkit = canonical(nvcc, absent).parent_path().parent_path();
    append(compiling_, {"-idirafter", toolkit / "include"});
    append(libraries_, {"-L", toolkit / "lib64", "-L", toolkit / "lib", "-lcudart_static"});
  }
  append(libraries_, {"-ldl", "-lrt", "-lpthread"});
}

void toolchain::check_path(const fs::path& path, const std::string& advice) const {
  // nvcc starts its own steps through a shell, with the paths in double quotes.
  if (!cuda_ || path.native().find_first_of("$`") == std::string::npos) return;
  throw usage_error("nvcc cannot take a path with $ or `, such as '" + path.native() + "'; " +
                    advice);
}

bool toolchain::user_gave(const std::vector<std::string>& prefixes) const {
  for (std::size_t i = 0; i < user_flags_.size(); ++i) {
    const bool passed_on = i > 0 && user_flags_[i - 1].starts_with("-X") &&
                           user_flags_[i - 1].find('=') == std::string::npos;
    for (const std::string& prefix : prefixes) {
      if (!passed_on && user_flags_[i].starts_with(prefix)) return true;
    }
  }
  return false;
}

command toolchain::compile(const fs::path& unit, const fs::path& object,
                           const fs::path& inputs) const {
  command words = common_;
  append(words, compiling_);
  for (const std::string& flag : user_flags_) {
    const fs::path kind = fs::path(flag).extension();
    const bool linked = !flag.starts_with('-') && (kind == ".a" || kind == ".so" || kind == ".o");
    if (!linked) words.push_back(flag);
  }
  append(words, {"-MD", "-MF", inputs, "-c", unit, "-o", object});
  return words;
}

command toolchain::link(const fs::path& object, const fs::path& program) const {
  command words = common_;
  append(words, {object, "-o", program});
  append(words, user_flags_);
  append(words, libraries_);
  return words;
}

found_gpu find_gpu(int index) {
  if (!has_driver()) {
    throw no_gpu_error("no GPU: there is no NVIDIA driver; -d host tunes host benchmarks");
  }
  cudaDeviceProp properties{};
  if (const cudaError_t status = cudaGetDeviceProperties(&properties, index);
      status != cudaSuccess) {
    throw no_gpu_error("no usable GPU " + std::to_string(index) + ": " +
                       cudaGetErrorString(status) + "; -d host tunes host benchmarks");
  }
  return {properties.name, "sm_" + std::to_string(10 * properties.major + properties.minor)};
}

}  // namespace gpubench::detail::tools::tuning
