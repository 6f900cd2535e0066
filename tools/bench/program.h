// What the benchmarks that are programs of their own share. They need a GPU, and print CSV.
#ifndef ZKPOLY_TOOLS_BENCH_PROGRAM_H
#define ZKPOLY_TOOLS_BENCH_PROGRAM_H

#include "tools/bench/trial.h"

typedef zkpoly_status (*program_body)(const shape_list *shapes, measure_options options, zkpoly_error *error);

// Takes the number of runs from the arguments and the shapes from standard input. Returns the exit status.
int program_main(int count, char **arguments, program_body body);

// Loads the library and opens a CUDA context, which the caller destroys.
zkpoly_status open_gpu_session(session *host, zkpoly_error *error);

typedef zkpoly_status (*row_body)(stopwatch *watch, const shape *row, const void *state, zkpoly_error *error);
// A row that fails does not stop the others, but the status then says so.
zkpoly_status for_each_row(const session *host, const shape_list *shapes, measure_options options, row_body body,
                           const void *state, zkpoly_error *error);

#endif
