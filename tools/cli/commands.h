// What each verb does.
#ifndef ZKPOLY_TOOLS_CLI_COMMANDS_H
#define ZKPOLY_TOOLS_CLI_COMMANDS_H

#include "tools/cli/options.h"
#include "tools/common/session.h"

zkpoly_status command_info(const session *host, zkpoly_error *error);
// bench and check.
zkpoly_status command_bench(const session *host, const options *given, zkpoly_error *error);
// ntt, lde and eval.
zkpoly_status command_compute(const session *host, const options *given, zkpoly_error *error);

#endif
