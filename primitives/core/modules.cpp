#include "primitives/core/modules.hpp"

#include <dlfcn.h>
#include <link.h>

#include <filesystem>

#include "primitives/core/error.hpp"

namespace mrirecon {
namespace {

namespace fs = std::filesystem;

/// The folder of the library or program that holds this code. Found at the start, since its path may be relative.
const fs::path own_folder = [] {
  Dl_info info{};
  link_map* object = nullptr;
  dladdr1(&own_folder, &info, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP);
  std::error_code ignored;
  return fs::canonical(object != nullptr && object->l_name[0] != '\0' ? object->l_name : "/proc/self/exe", ignored)
      .parent_path();
}();

}  // namespace

void* load_module(const char* name, const char* entry) {
  // From an installed library, from an installed program, and from either where they were built.
  for (const char* folder : {"mrirecon", MRIRECON_BIN_TO_LIB "/mrirecon", "../lib"}) {
    const fs::path file = own_folder / folder / fmt::format("libmrirecon_{}.so", name);
    if (std::error_code ignored; !is_regular_file(file, ignored)) continue;
    void* module = dlopen(file.c_str(), RTLD_LAZY);
    void* found = module == nullptr ? nullptr : dlsym(module, entry);
    if (found == nullptr) throw Error("the {} module does not load ({})", name, dlerror());
    return found;
  }
  throw Error("this build has no {} module", name);
}

}  // namespace mrirecon
