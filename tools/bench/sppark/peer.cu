// The build gives the field's macros, its header as FIELD_HEADER, and the table's name as PEER.
#include FIELD_HEADER

#include <deque>
#include <ntt/ntt.cuh>

#include "tools/bench/sppark/peer.h"

namespace {

struct lane {
  stream_t stream{0};
  event_t event;
};

std::deque<lane> &lanes() {
  static std::deque<lane> all(PEER_MAX_STREAMS);
  return all;
}

// The steps of an extension on device memory are protected members.
struct transforms : NTT {
  static void transform(const peer_job &job, fr_t *data, stream_t &stream) {
    auto order = job.reversed_input    ? InputOutputOrder::RN
                 : job.reversed_output ? InputOutputOrder::NR
                                       : InputOutputOrder::NN;
    Base_dev_ptr(stream, data, job.log_length, order, job.inverse ? Direction::inverse : Direction::forward,
                 job.shifted ? Type::coset : Type::standard);
  }

  static void extend(const peer_job &job, fr_t *values, fr_t *extended, stream_t &stream) {
    unsigned log_extended = job.log_length + job.log_blowup;
    Base_dev_ptr(stream, values, job.log_length, InputOutputOrder::NR, Direction::inverse, Type::standard);
    LDE_launch(stream, extended, values, NTTParameters::all()[0].partial_group_gen_powers, job.log_length,
               job.log_blowup);
    Base_dev_ptr(stream, extended, log_extended, InputOutputOrder::RN, Direction::forward, Type::standard);
    if (job.reversed_output) bit_rev(extended, extended, log_extended, stream);
  }
};

void enqueue(const peer_job &job) {
  lane &first = lanes()[0];
  if (job.streams > 1) first.event.record(first.stream);
  for (unsigned i = 1; i < job.streams; i++) first.event.wait(lanes()[i].stream);
  for (uint64_t i = 0; i < job.batch; i++) {
    stream_t &stream = lanes()[i % job.streams].stream;
    fr_t *input = static_cast<fr_t *>(job.input) + (i << job.log_length);
    if (job.log_blowup) {
      transforms::extend(job, input, static_cast<fr_t *>(job.output) + (i << job.log_length << job.log_blowup), stream);
    } else {
      transforms::transform(job, input, stream);
    }
  }
  for (unsigned i = 1; i < job.streams; i++) {
    lanes()[i].event.record(lanes()[i].stream);
    lanes()[i].event.wait(first.stream);
  }
}

template <class Work>
zkpoly_status catching(zkpoly_error *error, Work work) {
  try {
    work();
    return ZKPOLY_OK;
  } catch (const std::exception &failure) {
    snprintf(error->message, sizeof error->message, "sppark: %s", failure.what());
    return ZKPOLY_SYSTEM_ERROR;
  }
}

zkpoly_status first_stream(void **stream, zkpoly_error *error) {
  return catching(error, [&] {
    NTTParameters::all(); // builds the tables, which a capture could not
    *stream = static_cast<cudaStream_t>(lanes()[0].stream);
  });
}

zkpoly_status capture(peer_job *job, zkpoly_error *error) {
  return catching(error, [&] {
    cudaStream_t stream = lanes()[0].stream;
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    CUDA_OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
    enqueue(*job);
    CUDA_OK(cudaStreamEndCapture(stream, &graph));
    CUDA_OK(cudaGraphInstantiate(&executable, graph));
    job->graph = executable;
    CUDA_OK(cudaGraphDestroy(graph));
    CUDA_OK(cudaGraphUpload(executable, stream));
  });
}

zkpoly_status run(const peer_job *job, zkpoly_error *error) {
  return catching(error, [&] {
    if (!job->graph) return enqueue(*job);
    CUDA_OK(cudaGraphLaunch(static_cast<cudaGraphExec_t>(job->graph), lanes()[0].stream));
  });
}

void release(peer_job *job) {
  if (job->graph) cudaGraphExecDestroy(static_cast<cudaGraphExec_t>(job->graph));
  job->graph = nullptr;
}

__global__ void count_differing_words(const uint32_t *left, const uint32_t *right, size_t words,
                                      unsigned long long *total) {
  unsigned long long count = 0;
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < words; i += gridDim.x * blockDim.x) {
    count += left[i] != right[i];
  }
  if (count) atomicAdd(total, count);
}

zkpoly_status count_differences(zkpoly_buffer left, zkpoly_buffer right, uint64_t *count, zkpoly_error *error) {
  return catching(error, [&] {
    stream_t &stream = lanes()[0].stream;
    dev_ptr_t<unsigned long long> total(1, stream);
    stream.bzero(total.data(), 1);
    count_differing_words<<<2 * stream.sm_count(), 1024, 0, stream>>>(static_cast<const uint32_t *>(left.data),
                                                                      static_cast<const uint32_t *>(right.data),
                                                                      left.bytes / 4, total.data());
    CUDA_OK(cudaGetLastError());
    stream.DtoH(count, total.data(), 1);
    stream.sync();
  });
}

} // namespace

extern "C" __attribute__((visibility("default")))
const peer PEER = {MAX_LG_DOMAIN_SIZE, first_stream, capture, run, release, count_differences};
