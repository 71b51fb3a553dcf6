/* from_c MODEL WEIGHTS: draws a pair of trousers into the embedded model's input, and prints its
 * class. forward.cc does the same in C++. */

#include <infer/c_api.h>
#include <stdio.h>
#include <stdlib.h>

static void check(infer_status status) {
  if (status == INFER_OK) return;
  fprintf(stderr, "%s\n", infer_last_error());
  exit(1);
}

enum { SIDE = 28, CLASSES = 10 };

static void draw_trousers(float* pixel) {
  const float mean = 73, scale = 0.0111F; /* As in the model's preprocess.prototxt. */
  for (int y = 0; y < SIDE; ++y) {
    for (int x = 0; x < SIDE; ++x) {
      const int is_cloth = x >= 9 && x <= 18 && !(y >= 9 && (x == 13 || x == 14));
      *pixel++ = ((is_cloth ? 200 : 0) - mean) * scale;
    }
  }
}

int main(int argc, char** argv) {
  if (argc != 3) {
    fprintf(stderr, "usage: %s MODEL WEIGHTS\n", argv[0]);
    return 2;
  }
  const int shape[] = {1, 1, SIDE, SIDE};
  float pixels[SIDE * SIDE];
  float scores[CLASSES];
  draw_trousers(pixels);

  infer_net* net;
  check(infer_net_load(argv[1], argv[2], NULL, &net));
  check(infer_net_set_input(net, "data", shape, 4, pixels));
  check(infer_net_forward(net));
  check(infer_net_get_values(net, "prob", scores, CLASSES));
  infer_net_destroy(net);

  int best = 0;
  for (int i = 1; i < CLASSES; ++i) {
    if (scores[i] > scores[best]) best = i;
  }
  printf("class %d\n", best);
  return 0;
}
