#pragma once

#include <map>
#include <memory>
#include <typeindex>

namespace mrirecon {

/// Holds one value of each type that is asked for, so that its owner need not know those types.
class Cache {
 public:
  /// The value is constructed from the arguments on first use.
  template <class T, class... Arguments>
  T& get(const Arguments&... arguments) {
    std::shared_ptr<void>& value = values_[typeid(T)];
    if (!value) value = std::make_shared<T>(arguments...);
    return *static_cast<T*>(value.get());
  }

 private:
  std::map<std::type_index, std::shared_ptr<void>> values_;
};

}  // namespace mrirecon
