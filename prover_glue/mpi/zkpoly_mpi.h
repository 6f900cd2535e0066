/* One transform whose data is spread over the ranks of an MPI communicator. */
#ifndef ZKPOLY_MPI_H
#define ZKPOLY_MPI_H

#include <mpi.h>
#include <zkpoly.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Zero it, then set what you need. All but the context and the buffers must be alike on every rank. */
typedef struct zkpoly_mpi_job {
  zkpoly_context *context;
  const zkpoly_field *field; /* of degree 1 */
  uint32_t operation;        /* ZKPOLY_OP_NTT or ZKPOLY_OP_INTT */
  uint32_t values_order;     /* of NTT's output or INTT's input; coefficients are in natural order */
  uint64_t length;           /* of the whole transform: a power of two, and at least the square of the ranks */
  zkpoly_scalar root, shift; /* as in a plan and in execute */
  /* Each is length / ranks elements of host or pinned memory, and rank r has the r-th such run of positions. The output
   * may be the input; otherwise none of the three overlap. */
  zkpoly_buffer input, output, scratch;
} zkpoly_mpi_job;

/* Every rank calls this, and their number is a power of two. If one fails, all return its status and message, and an
 * input that is not the output is intact. A failure of MPI itself goes to the communicator's error handler. */
zkpoly_status zkpoly_mpi_transform(const zkpoly_api *api, MPI_Comm communicator, const zkpoly_mpi_job *job,
                                   zkpoly_error *error);

#ifdef __cplusplus
}
#endif

#endif
