// One self-erasing status line on standard error. It appears only on a terminal, once a task has run for a moment.
#ifndef ZKPOLY_TOOLS_COMMON_PROGRESS_H
#define ZKPOLY_TOOLS_COMMON_PROGRESS_H

void progress_begin(const char *format, ...) __attribute__((format(printf, 1, 2)));
// `step` must stay valid until the task ends.
void progress_step(const char *step);
// Erases the line. Call it before printing anything else.
void progress_end(void);

#endif
