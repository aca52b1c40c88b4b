// A small cache that drops what was used least recently.
#pragma once

#include <algorithm>
#include <cstdint>
#include <list>
#include <vector>

namespace ingot {

template <class T>
class RecentCache {
 public:
  using Key = std::vector<std::int64_t>;

  explicit RecentCache(std::size_t capacity) : capacity_(capacity) {}

  /// The entry for the key, made with `make` if there is none. It stays valid until it is dropped.
  template <class Make>
  T& get(const Key& key, const Make& make) {
    const auto found = std::ranges::find(entries_, key, &Entry::first);
    if (found != entries_.end()) {
      entries_.splice(entries_.begin(), entries_, found);
    } else {
      // Made before anything is dropped, so that it can share what older entries hold.
      entries_.emplace_front(key, make());
      if (entries_.size() > capacity_) entries_.pop_back();
    }
    return entries_.front().second;
  }

  /// The most recent entry whose key passes the test, or null. It then counts as just used.
  template <class Test>
  T* find(const Test& test) {
    const auto found = std::ranges::find_if(entries_, test, &Entry::first);
    if (found == entries_.end()) return nullptr;
    entries_.splice(entries_.begin(), entries_, found);
    return &entries_.front().second;
  }

  /// Null if the cache is empty.
  const T* latest() const { return entries_.empty() ? nullptr : &entries_.front().second; }

 private:
  using Entry = std::pair<Key, T>;

  std::size_t capacity_;
  std::list<Entry> entries_;
};

}  // namespace ingot
