/* libinfer for C, for languages that call C, and for C++ before C++20. It needs C99.
 *
 *     infer_net* net;
 *     if (infer_net_load("deploy.prototxt", "weights.caffemodel", NULL, &net) != INFER_OK)
 *       fprintf(stderr, "%s\n", infer_last_error());
 *
 * Values are 32-bit floats in Caffe's order, usually number, channels, height, width. A blob is an
 * input, an output or any result in between, and is identified by its name in the prototxt.
 *
 * Only one thread may use a net at a time, so give each thread a clone. A net remains usable after
 * a call has failed.
 */
#ifndef INFER_C_API_H
#define INFER_C_API_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Later releases may add further error codes. */
typedef enum infer_status {
  INFER_OK = 0,
  INFER_REFUSED = 1,          /* A file, a name, a shape or a device cannot be used. */
  INFER_INVALID_ARGUMENT = 2, /* A pointer is NULL, or a buffer has the wrong length. */
  INFER_OUT_OF_MEMORY = 3
} infer_status;

/* A message for the user about the last call that failed on this thread. It is valid until another
 * one fails. */
const char* infer_last_error(void);

/* Such as "0.2.0". */
const char* infer_version(void);

/* Options for infer_net_load, which are not needed after that call. Both destroy functions accept
 * NULL. */
typedef struct infer_options infer_options;
infer_status infer_options_create(infer_options** options);
void infer_options_destroy(infer_options* options);

/* Selects a GPU, counted from 0. Loading fails if that GPU cannot be used. -1 is the CPU, which is
 * the default. */
infer_status infer_options_set_gpu(infer_options* options, int gpu);

/* The number of CPU threads. With the default of 0, it is INFER_THREADS if that is set, and
 * otherwise the number of cores, limited by OMP_NUM_THREADS. */
infer_status infer_options_set_threads(infer_options* options, int threads);

/* Sets an input's initial shape. It is required if the prototxt has none, or only a placeholder. */
infer_status infer_options_set_input_shape(infer_options* options, const char* input,
                                           const int* shape, size_t axes);

/* `options` may be NULL, and so may `weights` for a network that has none. On failure, `*net` is
 * NULL. */
typedef struct infer_net infer_net;
infer_status infer_net_load(const char* model, const char* weights, const infer_options* options,
                            infer_net** net);
void infer_net_destroy(infer_net* net);

/* Makes a net for another thread. It shares only the weights, and may outlive the original. */
infer_status infer_net_clone(const infer_net* net, infer_net** clone);

/* The GPU that the net runs on, or -1 for the CPU. */
infer_status infer_net_get_gpu(const infer_net* net, int* gpu);

/* The strings are valid as long as the net is. An index past the end gives NULL. The inputs are in
 * the prototxt's order, and the outputs are sorted by name. Show the warnings to the user. */
const char* infer_net_input_name(const infer_net* net, size_t index);
const char* infer_net_output_name(const infer_net* net, size_t index);
const char* infer_net_warning(const infer_net* net, size_t index);

/* The lengths of a blob's axes, which are valid until the next call with this net. Each forward
 * updates the outputs' shapes from those of the inputs. */
infer_status infer_net_get_shape(const infer_net* net, const char* blob, const int** shape,
                                 size_t* axes);

/* Reshapes an input, to any shape that the layers allow, and copies `values` into it. */
infer_status infer_net_set_input(infer_net* net, const char* input, const int* shape, size_t axes,
                                 const float* values);

infer_status infer_net_forward(infer_net* net);

/* Copies a blob into `values`. `count` must be the number of values in the blob. */
infer_status infer_net_get_values(infer_net* net, const char* blob, float* values, size_t count);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
