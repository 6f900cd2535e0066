/* zkpoly: batched polynomial transforms and evaluation over prover fields, on a GPU or the CPU.
 *
 * The library exports zkpoly_get_api and nothing else. These rules hold for every call.
 *
 * Errors       A call that can fail returns a status and takes a zkpoly_error last, which may be null. Arguments are
 *              checked before anything is launched or written. The library never prints or aborts.
 * Descriptors  Zero one, set `size` to its sizeof, then set what you need. A zero option or a null pointer means the
 *              default. Counts are literal: a batch of 0 is no work. Unknown flags are refused, and so is a nonzero
 *              member that the operation does not use. What a descriptor points to is read before the call returns.
 * Versions     The table and the structs that start with `size` only ever grow at the end. Members past a caller's
 *              `size` count as zero; members past the library's must be zero. A later library may return
 *              statuses that are not listed here, and every one but ZKPOLY_OK is a failure.
 * Elements     Little-endian, 4 bytes up to 32 bits, otherwise whole 64-bit words, and aligned to 4 or 8 bytes
 *              accordingly. Data and scalars are all in the field's form. Any bit pattern is read modulo p, and every
 *              output is below p. An extension element is `degree` base elements in the order of its basis.
 * Threads      Any thread may make any call, and several may share a context, field or plan. The calling thread's
 *              current CUDA context is left as it was.
 * Lifetimes    Destroy a context after everything made from it. A plan keeps its own copy of its field. A plan may be
 *              destroyed with work pending, but must outlive a CUDA graph that captured it. Destroying null does
 *              nothing. */
#ifndef ZKPOLY_H
#define ZKPOLY_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define ZKPOLY_API_VERSION 1
#define ZKPOLY_MAX_ELEMENT_BYTES 96
#define ZKPOLY_MAX_DEGREE 8
#define ZKPOLY_MAX_LOG_LENGTH 32
#define ZKPOLY_MAX_DEVICES 16

typedef struct zkpoly_context zkpoly_context;
typedef struct zkpoly_field zkpoly_field;
typedef struct zkpoly_stream zkpoly_stream;
typedef struct zkpoly_event zkpoly_event;
typedef struct zkpoly_plan zkpoly_plan;
typedef struct zkpoly_digest zkpoly_digest;

typedef int32_t zkpoly_status;
enum {
  ZKPOLY_OK = 0,
  ZKPOLY_NULL_ARGUMENT = 1,
  ZKPOLY_BAD_OPTION = 2,    /* an unknown enum value or flag, a wrong descriptor size, a member that does not apply */
  ZKPOLY_BAD_SIZE = 3,      /* a length, batch, stride or count is out of range */
  ZKPOLY_BAD_FIELD = 4,     /* an unknown name, a modulus that is no odd prime, a table that is no field's */
  ZKPOLY_BAD_SCALAR = 5,    /* a root of the wrong order, shift 0, a point inside the domain, a wrong length */
  ZKPOLY_BAD_BUFFER = 6,    /* short, misaligned, partly overlapping, or not in the memory space that it claims */
  ZKPOLY_BAD_INDEX = 7,     /* a pair or a device number is out of range */
  ZKPOLY_WRONG_CONTEXT = 8, /* an object of another context, or a CUDA context inherited through fork */
  ZKPOLY_UNSUPPORTED = 9,   /* the field needs NVRTC, which is absent; or is too small to verify so much data */
  ZKPOLY_NO_DRIVER = 10,    /* absent, a stub, or too old */
  ZKPOLY_NO_DEVICE = 11,    /* none visible, or one that the library has no kernels for */
  ZKPOLY_OUT_OF_MEMORY = 12,
  ZKPOLY_DEVICE_LOST = 13,  /* CUDA cannot be used again in this process; destroying still works */
  ZKPOLY_SYSTEM_ERROR = 14, /* any other failure of the driver or the operating system */
  ZKPOLY_VERIFY_FAILED = 15
};

/* Written only when a call fails. The message names the argument, its value and its limit. */
typedef struct zkpoly_error {
  char message[512];
} zkpoly_error;

/* Host bytes that hold one element, of the base field or of the extension. */
typedef struct zkpoly_scalar {
  const void *data;
  uint64_t bytes;
} zkpoly_scalar;

/* Contexts */

enum {
  ZKPOLY_BACKEND_AUTO = 0, /* a usable GPU, else the CPU; small jobs on host memory stay on the CPU */
  ZKPOLY_BACKEND_CPU = 1,
  ZKPOLY_BACKEND_CUDA = 2 /* never the CPU */
};

enum {
  ZKPOLY_CONTEXT_VERIFY = 1,     /* every execute waits for its result and verifies it */
  ZKPOLY_CONTEXT_ENVIRONMENT = 2 /* ZKPOLY_BACKEND=auto|cpu|cuda replaces AUTO; ZKPOLY_VERIFY=1 sets the flag above */
};

/* Several devices share a batch that is all in host or pinned memory, each with the whole budget and a host thread to
 * feed it. Device memory, streams and events belong to the first. */
typedef struct zkpoly_context_desc {
  uint32_t size;
  uint32_t flags;
  uint32_t backend;
  uint32_t threads;       /* the most host threads at work at once; default: the processors available */
  const int32_t *devices; /* CUDA device numbers; default: device 0 */
  uint64_t device_count;  /* at most ZKPOLY_MAX_DEVICES */
  /* The most device bytes that one execute may take for itself: for tiles of host data, or else as a borrowed
   * workspace. Calls on host data take turns in one such area, which stays until context_trim; each stream with work
   * pending may hold a borrowed workspace beside it. Tables and memory_allocate are not counted. Default: what is free.
   */
  uint64_t memory_budget;
} zkpoly_context_desc;

typedef struct zkpoly_context_info {
  uint32_t size;
  uint32_t backend; /* CPU or CUDA */
  uint32_t threads;
  int32_t device;          /* the first; -1 on the CPU */
  uint64_t table_bytes;    /* twiddle tables held now */
  uint64_t cpu_executions; /* successful executes so far, by where they ran */
  uint64_t cuda_executions;
  char description[128]; /* the GPU's name, or the CPU's instruction set */
  char reason[512];      /* why AUTO took the CPU; otherwise empty */
  /* The most memory that any one device has held for tiles of host data and their workspace. */
  uint64_t peak_staging_bytes;
} zkpoly_context_info;

typedef struct zkpoly_device_info {
  uint32_t size;
  uint32_t compute_capability; /* 90 for 9.0 */
  uint32_t multiprocessors;
  uint32_t driver_version; /* 13000 for CUDA 13.0 */
  uint64_t memory_bytes;
  char name[128];
} zkpoly_device_info;

/* Fields */

enum {
  ZKPOLY_FORM_PLAIN = 0,
  ZKPOLY_FORM_MONTGOMERY = 1 /* x is stored as x * 2^(8 * element_bytes) mod p */
};

/* Give a name or a modulus, which is any odd prime of up to 768 bits. For an extension, also give its degree and either
 * a polynomial or a table; with neither, a built-in field takes Plonky3's extension of that degree. */
typedef struct zkpoly_field_desc {
  uint32_t size;
  uint32_t form;
  const char *name;      /* in any letter case, with - or _ */
  zkpoly_scalar modulus; /* a plain little-endian integer */
  uint64_t degree;       /* default 1 */
  /* `degree` elements c: the basis is 1, x, x^2, ... modulo x^degree + c[degree-1] x^(degree-1) + ... + c[0]. */
  zkpoly_scalar polynomial;
  /* degree^3 elements t: e_i e_j is the sum over k of t[(i * degree + j) * degree + k] e_k, and e_0 is 1. */
  zkpoly_scalar table;
} zkpoly_field_desc;

typedef struct zkpoly_field_info {
  uint32_t size;
  uint32_t form;
  uint32_t bits;
  uint32_t element_bytes; /* of a base element */
  uint32_t two_adicity;
  uint32_t degree;
  char name[32];                               /* empty unless built in */
  uint8_t modulus[ZKPOLY_MAX_ELEMENT_BYTES];   /* plain */
  uint8_t one[ZKPOLY_MAX_ELEMENT_BYTES];       /* this and the rest are in the field's form */
  uint8_t generator[ZKPOLY_MAX_ELEMENT_BYTES]; /* the usual coset shift; the least non-residue unless built in */
} zkpoly_field_info;

/* Memory */

enum {
  ZKPOLY_SPACE_HOST = 0,
  ZKPOLY_SPACE_PINNED = 1, /* page-locked host memory, which the GPU copies at the link's rate */
  ZKPOLY_SPACE_DEVICE = 2  /* on the CPU backend all three spaces are host memory */
};

/* From memory_allocate, or any memory of the caller's. Inputs are never written through `data`. */
typedef struct zkpoly_buffer {
  void *data;
  uint64_t bytes;
  uint32_t space;
  uint32_t reserved; /* zero */
} zkpoly_buffer;

/* Plans. Below, n is `length`, W the root, G the shift, and f one polynomial of the batch. */

enum {
  /* output[i] = f(G W^i), i < n, from f's coefficients. Uses root, shift and input_length. */
  ZKPOLY_OP_NTT = 1,
  /* Undoes exactly that, given the same root and shift. */
  ZKPOLY_OP_INTT = 2,
  /* output[i] = f(G W^i), i < n * blowup, where W has order n * blowup. The input is f's n coefficients or, with
   * FROM_VALUES, f(W^(blowup i)). With KEEP_COEFFICIENTS it also writes those to args.coefficients. */
  ZKPOLY_OP_EXTEND = 3,
  /* output[b * point_count + j] = f_b(points[j]), densely, or one result for each pair. The input is any number of
   * coefficients or, with FROM_VALUES, what NTT gives for the same root and shift. Points and results are extension
   * elements if the field has a degree. */
  ZKPOLY_OP_EVALUATE = 4,
  /* output[i] = factor * sum over b of challenge^b (f_b(x) - openings[b]) / (x - point), at x = G W^i, i < n. The
   * input holds f_b(x). The openings and the output are dense vectors of extension elements, and the output has the
   * input's order. With ACCUMULATE the result is added to the output. */
  ZKPOLY_OP_QUOTIENT = 5,

  /* The rest act on each element. These are extension elements if the field has a degree. */
  ZKPOLY_OP_ADD = 6,               /* input + second */
  ZKPOLY_OP_SUBTRACT = 7,          /* input - second */
  ZKPOLY_OP_MULTIPLY = 8,          /* input * second * factor */
  ZKPOLY_OP_MULTIPLY_SUBTRACT = 9, /* (input * second - third) * factor */
  ZKPOLY_OP_SCALE = 10,            /* output[i] = input[i] * factor * shift^i */
  ZKPOLY_OP_INVERT = 11,           /* 1 / input, and 0 for 0 */
  ZKPOLY_OP_TO_MONTGOMERY = 12,    /* converts the stored bytes, whatever the field's form */
  ZKPOLY_OP_FROM_MONTGOMERY = 13,
  ZKPOLY_OP_REORDER = 14 /* output[i] = input[i]: bit reversal and transposition follow from the two views */
};

enum {
  ZKPOLY_PLAN_FROM_VALUES = 1,       /* EXTEND, EVALUATE */
  ZKPOLY_PLAN_KEEP_COEFFICIENTS = 2, /* EXTEND */
  ZKPOLY_PLAN_ACCUMULATE = 4,        /* QUOTIENT */
  /* NTT, INTT, EXTEND and EVALUATE over Mersenne31, as the circle FFT. A point is two elements, x then y, and points
   * multiply as x + iy. There is no shift.
   *   Coefficient k belongs to the product of y, x, 2x^2 - 1, 2(2x^2 - 1)^2 - 1, ... that bits 0, 1, 2, 3, ... of k
   *   select.
   *   Of m values, index i < m / 2 is at S g^(4i), and index m / 2 + i is at that point's conjugate (x, -y). Here g is
   *   the root squared down to order 2m, and S is input_start or output_start, by default g.
   * Plonky3 and stwo keep their values in REVERSED order and their coefficients in NATURAL order. */
  ZKPOLY_PLAN_CIRCLE = 8
};

enum {
  ZKPOLY_LAYOUT_CONTIGUOUS = 0, /* position q of polynomial b is element b * stride + q */
  ZKPOLY_LAYOUT_INTERLEAVED = 1 /* position q of polynomial b is element q * stride + b */
};

enum {
  ZKPOLY_ORDER_NATURAL = 0, /* index i is at position i */
  ZKPOLY_ORDER_REVERSED = 1 /* index i is at position i with its bits reversed; needs a length that is a power of two */
};

/* Where a batch lies in its buffer. Elements in the gaps of a stride are never read or written. */
typedef struct zkpoly_view {
  uint32_t layout;
  uint32_t order;
  uint64_t stride; /* in elements; default: no gaps */
} zkpoly_view;

typedef struct zkpoly_pair {
  uint32_t polynomial;
  uint32_t point;
} zkpoly_pair;

typedef struct zkpoly_plan_desc {
  uint32_t size;
  uint32_t operation;
  const zkpoly_field *field;
  uint64_t flags;
  uint64_t length;
  uint64_t batch;
  zkpoly_view input;        /* also of args.second and args.third */
  zkpoly_view output;       /* from ADD to FROM_MONTGOMERY, it must have the input's layout and order */
  zkpoly_view coefficients; /* with KEEP_COEFFICIENTS */
  /* Of exactly the transform's order; default: field_root's. With CIRCLE, a base point whose order is at least twice
   * that; default: Plonky3's generator of the whole circle. */
  zkpoly_scalar root;
  uint64_t input_length;    /* NTT: how many coefficients the input holds, the rest being 0; default: length */
  uint64_t blowup;          /* EXTEND: a power of two from 1 */
  uint64_t point_count;     /* EVALUATE */
  const zkpoly_pair *pairs; /* EVALUATE: only these results, in this order; default: the full grid */
  uint64_t pair_count;
  /* CIRCLE, for an input or output that holds values: a base point whose order is above their number. */
  zkpoly_scalar input_start;
  zkpoly_scalar output_start;
} zkpoly_plan_desc;

/* The least size of each buffer of execute; 0 for those that the operation does not use. */
typedef struct zkpoly_plan_info {
  uint32_t size;
  uint32_t reserved;
  uint64_t input_bytes; /* also of args.second and args.third */
  uint64_t output_bytes;
  uint64_t coefficients_bytes;
  uint64_t points_bytes;
  uint64_t openings_bytes;
  uint64_t workspace_bytes;              /* enough for any call */
  uint64_t out_of_place_workspace_bytes; /* enough when the output is not the input */
} zkpoly_plan_info;

/* An output overlaps nothing else, except that it may be an input itself: the same address, layout and stride, with
 * the same number of elements. EVALUATE and QUOTIENT never work in place. */
typedef struct zkpoly_execute_args {
  uint32_t size;
  uint32_t flags;        /* none are defined */
  zkpoly_stream *stream; /* default: CUDA's legacy stream */
  zkpoly_buffer input;
  zkpoly_buffer output;
  /* Device memory aligned to 16 bytes; default: borrowed from the context in stream order. A GPU context uses it only
   * when all data is device memory. */
  zkpoly_buffer workspace;
  zkpoly_buffer second;       /* from ADD to MULTIPLY_SUBTRACT */
  zkpoly_buffer third;        /* MULTIPLY_SUBTRACT */
  zkpoly_buffer coefficients; /* KEEP_COEFFICIENTS; may be the input itself */
  zkpoly_buffer points;       /* EVALUATE: point_count elements, or twice as many with CIRCLE, with no gaps */
  zkpoly_buffer openings;     /* QUOTIENT, as are point and challenge, which it requires */
  zkpoly_scalar shift;        /* default 1; a nonzero base element, except that SCALE takes any element */
  zkpoly_scalar factor;       /* default 1 */
  zkpoly_scalar point;
  zkpoly_scalar challenge;
} zkpoly_execute_args;

typedef struct zkpoly_api {
  uint32_t size;
  uint32_t version;    /* the library's ZKPOLY_API_VERSION */
  const char *release; /* such as "0.1.0" */

  const char *(*status_name)(zkpoly_status status);

  /* Fails, with the reason, when CUDA is unusable. */
  zkpoly_status (*device_count)(uint32_t *count, zkpoly_error *error);
  zkpoly_status (*device_info)(int32_t device, zkpoly_device_info *info, zkpoly_error *error);

  /* A null descriptor gives every default. */
  zkpoly_status (*context_create)(const zkpoly_context_desc *desc, zkpoly_context **context, zkpoly_error *error);
  zkpoly_status (*context_info)(const zkpoly_context *context, zkpoly_context_info *info, zkpoly_error *error);
  /* Releases the tables that no plan uses, and idle staging and workspace memory. */
  zkpoly_status (*context_trim)(zkpoly_context *context, zkpoly_error *error);
  void (*context_destroy)(zkpoly_context *context);

  /* The built-in fields, from index 0; null past the last. */
  const char *(*field_name)(uint32_t index);
  zkpoly_status (*field_create)(const zkpoly_field_desc *desc, zkpoly_field **field, zkpoly_error *error);
  zkpoly_status (*field_info)(const zkpoly_field *field, zkpoly_field_info *info, zkpoly_error *error);
  /* Writes one element: generator^((p - 1) / order), for a power of two. In a built-in field that is Plonky3's and
   * arkworks' root of that order. */
  zkpoly_status (*field_root)(const zkpoly_field *field, uint64_t order, void *root, uint64_t bytes,
                              zkpoly_error *error);
  void (*field_destroy)(zkpoly_field *field);

  zkpoly_status (*stream_create)(zkpoly_context *context, zkpoly_stream **stream, zkpoly_error *error);
  /* Borrows a CUstream or cudaStream_t of the device's primary context. Destroying the result leaves that alone. */
  zkpoly_status (*stream_wrap)(zkpoly_context *context, void *cuda_stream, zkpoly_stream **stream, zkpoly_error *error);
  /* Here and below, a null stream is CUDA's legacy stream. */
  zkpoly_status (*stream_synchronize)(zkpoly_context *context, zkpoly_stream *stream, zkpoly_error *error);
  zkpoly_status (*stream_wait)(zkpoly_stream *stream, zkpoly_event *event, zkpoly_error *error);
  void (*stream_destroy)(zkpoly_stream *stream);

  zkpoly_status (*event_create)(zkpoly_context *context, zkpoly_event **event, zkpoly_error *error);
  zkpoly_status (*event_record)(zkpoly_event *event, zkpoly_stream *stream, zkpoly_error *error);
  zkpoly_status (*event_synchronize)(zkpoly_event *event, zkpoly_error *error);
  /* Waits for `stop`. */
  zkpoly_status (*event_elapsed)(zkpoly_event *start, zkpoly_event *stop, double *milliseconds, zkpoly_error *error);
  void (*event_destroy)(zkpoly_event *event);

  zkpoly_status (*memory_allocate)(zkpoly_context *context, uint32_t space, uint64_t bytes, zkpoly_buffer *buffer,
                                   zkpoly_error *error);
  /* Copies all of `from`. Between device and pinned memory it only enqueues; otherwise it returns when done. */
  zkpoly_status (*memory_copy)(zkpoly_context *context, const zkpoly_buffer *to, const zkpoly_buffer *from,
                               zkpoly_stream *stream, zkpoly_error *error);
  /* Waits for pending work, frees, and zeroes the struct. */
  void (*memory_free)(zkpoly_context *context, zkpoly_buffer *buffer);

  /* Loads the kernels and builds the tables. On a GPU, the first plan for a prime that no built-in kernels fit compiles
   * some with NVRTC, which takes seconds unless they are in the cache on disk. Equal plans may have the same address;
   * destroy each. */
  zkpoly_status (*plan_create)(zkpoly_context *context, const zkpoly_plan_desc *desc, zkpoly_plan **plan,
                               zkpoly_error *error);
  zkpoly_status (*plan_info)(const zkpoly_plan *plan, zkpoly_plan_info *info, zkpoly_error *error);
  void (*plan_destroy)(zkpoly_plan *plan);

  /* When every buffer is device memory this only enqueues work. With the caller's workspace it also allocates nothing,
   * so a CUDA graph can capture it. If any buffer is host or pinned memory, and on the CPU backend, it returns when
   * the work is done. */
  zkpoly_status (*execute)(const zkpoly_plan *plan, const zkpoly_execute_args *args, zkpoly_error *error);

  /* Checks an execute with GMP at secret random points, in time linear in the data. A wrong result passes with
   * probability below 2^-80. Call verify_input before execute and verify_output after it, with the same arguments.
   * Both wait for the stream. The plan must outlive the digest. */
  zkpoly_status (*verify_input)(const zkpoly_plan *plan, const zkpoly_execute_args *args, zkpoly_digest **digest,
                                zkpoly_error *error);
  zkpoly_status (*verify_output)(const zkpoly_digest *digest, const zkpoly_execute_args *args, zkpoly_error *error);
  void (*digest_destroy)(zkpoly_digest *digest);
} zkpoly_api;

/* Pass ZKPOLY_API_VERSION. The result is constant, or null if the library is older than that. */
const zkpoly_api *zkpoly_get_api(uint32_t version);
typedef const zkpoly_api *(*zkpoly_get_api_function)(uint32_t version);

#ifdef __cplusplus
}
#endif

#endif
