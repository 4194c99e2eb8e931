#include "server/budget.hpp"

#include "engine/memory.hpp"

namespace mrirecon {

std::shared_ptr<void> Budget::take(Account& account, double bytes, const std::function<void()>& patience) {
  bytes = std::ceil(bytes);
  std::unique_lock lock(mutex_);
  if (account.bytes + bytes > share())
    throw Error("the scan needs more than the {} of memory that the server allows one; raise its --memory",
                format_bytes(share()));
  while (favoured_ != &account && taken_ - (favoured_ != nullptr ? favoured_->bytes : 0) + bytes > share()) {
    if (favoured_ == nullptr) {
      favoured_ = &account;
      break;
    }
    patience();
    freed_.wait_for(lock, std::chrono::milliseconds(100));
  }
  taken_ += bytes;
  account.bytes += bytes;
  lock.unlock();
  return {&account, [this, bytes](Account* owner) {
            const std::lock_guard again(mutex_);
            taken_ -= bytes;
            owner->bytes -= bytes;
            if (taken_ <= share()) favoured_ = nullptr;
            freed_.notify_all();
          }};
}

}  // namespace mrirecon
