// The ABI's verification calls. docs/verification.md gives the method and its bound.
#ifndef ZKPOLY_PLUGIN_VERIFY_VERIFY_H
#define ZKPOLY_PLUGIN_VERIFY_VERIFY_H

#include "plugin/zkpoly.h"

zkpoly_status verify_input(const zkpoly_plan *plan, const zkpoly_execute_args *args, zkpoly_digest **digest,
                           zkpoly_error *error);
zkpoly_status verify_output(const zkpoly_digest *digest, const zkpoly_execute_args *args, zkpoly_error *error);
void digest_destroy(zkpoly_digest *digest);

#endif
