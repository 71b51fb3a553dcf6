/* libinfer for C, for languages that call C, and for C++ before C++20. It needs C99.
 *
 *     infer_net* net;
 *     if (infer_net_load("deploy.prototxt", "weights.caffemodel", NULL, &net) != INFER_OK)
 *       fprintf(stderr, "%s\n", infer_last_error());
 *
 * Values are 32-bit floats in Caffe's order, usually number, channels, height, width. A blob is an
 * input, an output or any result in between, and goes by its name in the prototxt.
 *
 * One thread uses a net at a time: give each thread a clone. After a failure it is still usable.
 */
#ifndef INFER_C_API_H
#define INFER_C_API_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Later releases may add further failures. */
typedef enum infer_status {
  INFER_OK = 0,
  INFER_REFUSED = 1,          /* A file, a name, a shape or a device will not do. */
  INFER_INVALID_ARGUMENT = 2, /* A pointer is NULL, or a buffer has the wrong length. */
  INFER_OUT_OF_MEMORY = 3
} infer_status;

/* Why this thread's latest failed call failed, fit to show to a user. It lasts until the next one
 * fails. */
const char* infer_last_error(void);

/* Such as "0.2.0". */
const char* infer_version(void);

/* How to load a net. It is not needed afterwards. Like the net's, `destroy` accepts NULL. */
typedef struct infer_options infer_options;
infer_status infer_options_create(infer_options** options);
void infer_options_destroy(infer_options* options);

/* The net runs on this GPU, counted from 0, or loading says why it cannot. -1 is the CPU, which is
 * the default. */
infer_status infer_options_set_gpu(infer_options* options, int gpu);

/* CPU threads. The default of 0 is one for each core. */
infer_status infer_options_set_threads(infer_options* options, int threads);

/* For a prototxt that has no shape for this input, or only a placeholder. */
infer_status infer_options_set_input_shape(infer_options* options, const char* input,
                                           const int* shape, size_t axes);

/* `options` may be NULL, and so may `weights` for a network that has none. On failure, `*net` is
 * NULL. */
typedef struct infer_net infer_net;
infer_status infer_net_load(const char* model, const char* weights, const infer_options* options,
                            infer_net** net);
void infer_net_destroy(infer_net* net);

/* A net for another thread. It shares the weights and nothing else, and may outlive the original.
 */
infer_status infer_net_clone(const infer_net* net, infer_net** clone);

/* The GPU that it runs on, or -1 for the CPU. */
infer_status infer_net_get_gpu(const infer_net* net, int* gpu);

/* Names that last as long as the net, or NULL for an index past the last. The inputs are in the
 * prototxt's order, and the outputs are sorted by name. Show the warnings to the user. */
const char* infer_net_input_name(const infer_net* net, size_t index);
const char* infer_net_output_name(const infer_net* net, size_t index);
const char* infer_net_warning(const infer_net* net, size_t index);

/* The lengths of a blob's axes, which last until the next call with this net. An output's shape
 * follows the inputs' at each forward. */
infer_status infer_net_get_shape(const infer_net* net, const char* blob, const int** shape,
                                 size_t* axes);

/* Gives an input this shape, which may be any that the layers allow, and copies its values in. */
infer_status infer_net_set_input(infer_net* net, const char* input, const int* shape, size_t axes,
                                 const float* values);

infer_status infer_net_forward(infer_net* net);

/* Copies a blob out. `count` is the product of its shape. */
infer_status infer_net_get_values(infer_net* net, const char* blob, float* values, size_t count);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
