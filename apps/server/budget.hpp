#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>

namespace mrirecon {

/// The memory that all scans share, of which one may have half. Scans that each hold some and wait for more would wait
/// for ever, so the second half goes to one scan at a time, which can then always finish.
class Budget {
 public:
  /// What one scan has.
  struct Account {
    double bytes = 0;
  };

  explicit Budget(double bytes) : total_(bytes) {}

  [[nodiscard]] double share() const { return total_ / 2; }

  /// The bytes are the account's while the result lives. It throws if they pass the share, and waits while others have
  /// them, asking `patience` now and then, which throws to give up.
  std::shared_ptr<void> take(Account& account, double bytes, const std::function<void()>& patience);

 private:
  std::mutex mutex_;
  std::condition_variable freed_;
  double total_;
  double taken_ = 0;
  const Account* favoured_ = nullptr;
};

}  // namespace mrirecon
