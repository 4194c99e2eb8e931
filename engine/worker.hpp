#pragma once

#include "engine/driver.hpp"

namespace mrirecon {

/// Takes batches of a job from their readouts to their images, on one thread and one queue.
class Worker {
 public:
  /// A batch whose work on the host is done.
  struct ReadBatch {
    const BatchPlan& plan;
    KeptCalibrations::Entry entry;
    Batch batch;
  };

  /// `allot` is called when the first batch is finished. All other arguments must outlive this.
  Worker(ScanSource& source, const Job& job, const SideInputs& inputs, std::function<Allotment()> allot,
         Journal& journal, const Sink& sink);

  /// This needs no device.
  ReadBatch read(const BatchPlan& plan, KeptCalibrations& kept);
  void finish(ReadBatch read, KeptCalibrations& kept);
  void run(const BatchPlan& plan, KeptCalibrations& kept) { finish(read(plan, kept), kept); }

  /// Tells the sink what share of the job's images this worker has made. `fraction` is that of those in hand.
  void report(double fraction);

  Assembler assembler;

 private:
  void open();
  void configure();
  void fit_sets(Index sets);
  void solve(Batch frames, const Calibration& known);

  const Job& job_;
  const SideInputs& inputs_;
  std::function<Allotment()> allot_;
  Journal& journal_;
  const Sink& sink_;
  std::optional<Allotment> allotment_;
  std::optional<FourierPlanner> planner_;
  std::optional<Context> context_;
  Index images_ = 0;
  Index done_ = 0;
  Index in_hand_ = 0;
  double reached_ = 0;
};

}  // namespace mrirecon
