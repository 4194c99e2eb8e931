#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>

namespace mrirecon {

/// Passes items from one thread to another, and holds the first up while the second lags.
template <class Item>
class Channel {
 public:
  explicit Channel(std::size_t capacity) : capacity_(capacity) {}

  /// Waits while the items' weights reach the capacity. Once the channel is closed, items are dropped.
  void push(Item item, std::size_t weight = 1) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return weight_ < capacity_ || closed_; });
    if (closed_) return;
    items_.emplace_back(std::move(item), weight);
    weight_ += weight;
    changed_.notify_all();
  }

  /// Nothing once the channel is closed and empty.
  std::optional<Item> pop() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return !items_.empty() || closed_; });
    if (items_.empty()) return std::nullopt;
    auto first = std::move(items_.front());
    items_.pop_front();
    weight_ -= first.second;
    changed_.notify_all();
    return std::move(first.first);
  }

  /// Returns how many waiting items it dropped.
  template <class Unwanted>
  std::size_t drop(const Unwanted& unwanted) {
    const std::lock_guard lock(mutex_);
    const std::size_t count = std::erase_if(items_, [&](const auto& entry) { return unwanted(entry.first); });
    weight_ = 0;
    for (const auto& entry : items_) weight_ += entry.second;
    changed_.notify_all();
    return count;
  }

  void close() {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    changed_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::pair<Item, std::size_t>> items_;
  std::size_t capacity_;
  std::size_t weight_ = 0;
  bool closed_ = false;
};

}  // namespace mrirecon
