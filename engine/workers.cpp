#include "engine/workers.hpp"

#include <omp.h>

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <list>
#include <numeric>
#include <thread>

#include "engine/worker.hpp"

namespace mrirecon {
namespace {

/// While a GPU starts, a worker reads the first batches of up to this many slices.
constexpr Index most_read_ahead = 3;
/// Workers wait while the sink has this much still to take.
constexpr std::size_t most_waiting_bytes = std::size_t{64} << 20;

using SliceBatches = std::span<const BatchPlan>;

std::vector<SliceBatches> by_slice(const std::vector<BatchPlan>& batches) {
  std::vector<SliceBatches> slices;
  for (auto first = batches.begin(), end = first; first != batches.end(); first = end) {
    end = std::find_if(first, batches.end(), [&](const BatchPlan& other) { return other.slice != first->slice; });
    slices.emplace_back(first, end);
  }
  return slices;
}

class Crew {
 public:
  Crew(ScanSource& source, const Job& job, const SideInputs& inputs)
      : source_(source),
        job_(job),
        inputs_(inputs),
        slices_(by_slice(job.batches)),
        journals_(slices_.size()),
        shares_done_(job.workers) {}

  void run(const std::function<Allotment()>& allot, Journal& journal, const Sink& sink) {
    Worker measurer(source_, job_, inputs_, {}, journal, sink);
    journal.timed("read", [&] { measurer.assembler.whitening(); });
    {
      std::vector<std::jthread> threads;
      attempt(before_all, [&] {
        if (sink.on_progress) sink.on_progress(0);
        for (Index number = 0; number < job_.workers; ++number) {
          threads.emplace_back([&, number] { work(number, measurer.assembler); });
          change([&] { ++running_; });
        }
        const Allotment given = allot();
        change([&] { free_queues_ = allotment_.emplace(given).solvers; });
        pass_on(sink);
      });
    }
    if (failure_) std::rethrow_exception(failure_);
    if (refit_ && allotment_->on_refit) allotment_->on_refit(*refit_);
    for (const Journal& own : journals_) journal.append(own, 1 / static_cast<double>(job_.workers));
  }

 private:
  struct Image {
    Index series;
    Index slice;
    Index frame;
    std::vector<Complex> values;
  };
  struct Stopped {};
  static constexpr Index before_all = -1;

  template <class Change>
  void change(const Change& make) {
    const std::lock_guard lock(mutex_);
    make();
    changed_.notify_all();
  }

  /// A failure stops the later slices, and gives way to that of an earlier one.
  template <class Work>
  void attempt(const Index& slice, const Work& work) {
    try {
      work();
    } catch (const Stopped&) {
      return;
    } catch (...) {
      change([&] {
        if (slice > failed_slice_) return;
        failed_slice_ = slice;
        failure_ = std::current_exception();
      });
    }
  }

  /// Returns with the lock held once `is_ready`, and throws if the slice is no longer wanted.
  template <class Ready>
  std::unique_lock<std::mutex> await(Index slice, const Ready& is_ready) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return slice > failed_slice_ || is_ready(); });
    if (slice > failed_slice_) throw Stopped{};
    return lock;
  }

  void pass_on(const Sink& sink) {
    for (bool is_last = false; !is_last;) {
      std::deque<Image> images;
      double done = 0;
      {
        std::unique_lock lock(mutex_);
        has_images_.wait_for(lock, std::chrono::milliseconds(50), [&] { return running_ == 0 || !waiting_.empty(); });
        is_last = running_ == 0;
        images.swap(waiting_);
        if (std::exchange(waiting_bytes_, 0) >= most_waiting_bytes) changed_.notify_all();
        done = is_last && !failure_ ? 1 : std::min(std::accumulate(shares_done_.begin(), shares_done_.end(), 0.0), 1.0);
      }
      for (const Image& image : images) sink.on_image(image.series, image.slice, image.frame, image.values);
      if (sink.on_progress) sink.on_progress(done);
    }
  }

  /// The slices of an incomplete last round share the threads that the others leave.
  void take_threads(Index slice) const {
    const Index last_round = std::ssize(slices_) % job_.workers;
    const Index sharers = slice >= std::ssize(slices_) - last_round ? last_round : job_.workers;
    omp_set_num_threads(static_cast<int>(std::max<Index>(threads_ / sharers, 1)));
  }

  void work(Index number, Assembler& measurer) {
    Index slice = before_all;
    std::unique_ptr<Device> device;
    const auto allot = [&] {
      auto lock = await(slice, [&] { return free_queues_ > 0; });
      --free_queues_;
      Allotment given = *allotment_;
      lock.unlock();
      device = given.device.open_sibling();
      return Allotment{*device, given.budget_bytes, given.fit, nullptr,
                       [this](const Fit& fit) { change([&] { refit_ = fit; }); }};
    };
    const Sink sink{[&](Index series, Index place, Index frame, std::span<const Complex> values) {
                      Image image{series, place, frame, {values.begin(), values.end()}};
                      const auto lock = await(slice, [&] { return waiting_bytes_ < most_waiting_bytes; });
                      waiting_bytes_ += values.size_bytes();
                      waiting_.push_back(std::move(image));
                      has_images_.notify_one();
                    },
                    [&](double share) {
                      const auto lock = await(slice, [] { return true; });
                      shares_done_[number] = share;
                    }};
    attempt(slice, [&] {
      Journal journal;
      Worker worker(source_, job_, inputs_, allot, journal, sink);
      worker.assembler.share_whitening(measurer);
      take_slices(worker, journal, slice);
    });
    change([&] {
      free_queues_ += device ? 1 : 0;
      if (device) allotment_->device.take_back(std::move(device));
      --running_;
      has_images_.notify_one();
    });
  }

  /// `journal` is the worker's, and holds the entries of each slice while that is worked on.
  void take_slices(Worker& worker, Journal& journal, Index& slice) {
    const auto on_slice = [&](Index number, const auto& step) {
      take_threads(slice = number);
      await(slice, [] { return true; });
      std::swap(journal, journals_[slice]);
      step();
      std::swap(journal, journals_[slice]);
    };
    const auto is_starting = [&] {
      const std::lock_guard lock(mutex_);
      return !allotment_;
    };
    std::list<std::pair<Index, Worker::ReadBatch>> ahead;
    const auto read_next = [&] {
      const Index next = next_slice_++;
      KeptCalibrations none;
      if (next < std::ssize(slices_))
        attempt(slice,
                [&] { on_slice(next, [&] { ahead.emplace_back(next, worker.read(slices_[next].front(), none)); }); });
      return next < std::ssize(slices_);
    };
    while (!ahead.empty() || (read_next() && !ahead.empty())) {
      while (std::ssize(ahead) < most_read_ahead && is_starting() && read_next()) continue;
      on_slice(ahead.front().first, [&] {
        KeptCalibrations kept;
        worker.finish(std::move(ahead.front().second), kept);
        for (const BatchPlan& plan : slices_[slice].subspan(1)) worker.run(plan, kept);
      });
      ahead.pop_front();
    }
  }

  ScanSource& source_;
  const Job& job_;
  const SideInputs& inputs_;
  std::vector<SliceBatches> slices_;
  std::vector<Journal> journals_;
  const Index threads_ = omp_get_max_threads();
  std::atomic<Index> next_slice_ = 0;

  /// This guards all below.
  std::mutex mutex_;
  std::condition_variable changed_;
  std::condition_variable has_images_;
  std::optional<Allotment> allotment_;
  std::optional<Fit> refit_;
  Index free_queues_ = 0;
  Index running_ = 0;
  std::vector<double> shares_done_;
  std::deque<Image> waiting_;
  std::size_t waiting_bytes_ = 0;
  Index failed_slice_ = std::numeric_limits<Index>::max();
  std::exception_ptr failure_;
};

}  // namespace

ThreadShare::ThreadShare(Index workers) : before_(omp_get_max_threads()) {
  omp_set_num_threads(static_cast<int>(std::max<Index>(before_ / workers, 1)));
}

ThreadShare::~ThreadShare() { omp_set_num_threads(before_); }

Index count_workers(const Job& job, double host_bytes, bool on_gpu) {
  const Index most = std::min<Index>(omp_get_max_threads(), std::ssize(by_slice(job.batches)));
  if (most <= 1) return 1;
  const ThreadShare threads(most);
  const Fit one = fit_memory(job, *open_cpu());
  const double each = on_gpu ? most_read_ahead * one.footprint.host : one.bytes;
  return static_cast<Index>(std::clamp(host_bytes / each, 1.0, static_cast<double>(most)));
}

void run_side_by_side(ScanSource& source, const Job& job, const SideInputs& inputs,
                      const std::function<Allotment()>& allot, Journal& journal, const Sink& sink) {
  Crew(source, job, inputs).run(allot, journal, sink);
}

}  // namespace mrirecon
