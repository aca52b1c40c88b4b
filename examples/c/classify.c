// Classifies one image with the demo model: classify MODEL.ingot IMAGE
//
// IMAGE holds 28 x 28 raw floats.
#include <ingot/runtime.h>
#include <stdio.h>

enum { SIDE = 28, CLASSES = 10 };

static int read_image(const char* path, float* pixels, size_t count) {
  FILE* file = fopen(path, "rb");
  if (file == NULL) return 0;
  const size_t read = fread(pixels, sizeof(float), count, file);
  fclose(file);
  return read == count;
}

int main(int argc, char** argv) {
  float pixels[SIDE * SIDE];
  if (argc != 3 || !read_image(argv[2], pixels, SIDE * SIDE)) {
    fprintf(stderr, "usage: classify MODEL.ingot IMAGE, where IMAGE has 784 raw floats\n");
    return 2;
  }
  const int64_t shape[] = {1, 1, SIDE, SIDE};
  const IngotInput input = {"image", {INGOT_F32, 4, shape, pixels, sizeof pixels}};
  float logits[CLASSES];
  IngotOutput output = {.name = "logits", .buffer = logits, .capacity = sizeof logits};

  IngotModel* model = NULL;
  IngotSession* session = NULL;
  IngotStatus status = ingot_model_load_file(argv[1], NULL, &model);
  if (status == INGOT_OK) status = ingot_session_create(model, 1, &session);
  if (status == INGOT_OK) status = ingot_session_run(session, &input, 1, &output, 1);
  ingot_session_free(session);
  ingot_model_free(model);
  if (status != INGOT_OK) {
    fprintf(stderr, "%s\n", ingot_last_error());
    return 1;
  }

  int best = 0;
  for (int i = 1; i < CLASSES; ++i) {
    if (logits[i] > logits[best]) best = i;
  }
  printf("class %d\n", best);
  return 0;
}
