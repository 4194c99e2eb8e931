#pragma once

namespace mrirecon {

/// Loads the module libmrirecon_NAME.so that belongs to this program or library, never another on the loader's path,
/// and returns its entry point. Throws if it is not there or does not load.
void* load_module(const char* name, const char* entry);

}  // namespace mrirecon
